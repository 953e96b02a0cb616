"""Scores a folder of sequences with Ray Data, on a cluster that stays within this machine.

    pip install '.[ray]'
    python examples/ray/score.py libnet.so sequences/

Each .npy file holds the model's one input. Its score is the mean of the first result. The model
pickles, so on a real cluster the workers need rnnc but neither the library's file nor PyTorch.
"""

import argparse
import os
import site
import tempfile
from pathlib import Path
from typing import Any

import numpy

import rnnc


class Scorer:
    """Ray makes one of these in each worker, with its own copy of the model."""

    def __init__(self, model: rnnc.Model) -> None:
        self.model = model

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        self.model.reset()
        results = self.model(numpy.load(row["path"]))
        first = results[0] if isinstance(results, tuple) else results
        return {"name": Path(row["path"]).name, "score": float(first.mean())}


def keep_ray_local(home: Path) -> None:
    """Call this before importing Ray."""
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this means loopback only
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Even then, Ray asks the clouds' metadata servers where it is, unless this file is in $HOME.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ["PYTHONUSERBASE"] = site.getuserbase()
    os.environ["HOME"] = str(home)


def score(model: rnnc.Model, paths: list[Path], workers: int) -> list[dict[str, Any]]:
    import ray

    ray.init(address="local", num_cpus=workers + 1, include_dashboard=False, log_to_driver=False)
    try:
        files = ray.data.from_items([{"path": str(path)} for path in paths])
        pool = ray.data.ActorPoolStrategy(size=workers)
        return files.map(Scorer, fn_constructor_args=(model,), compute=pool).take_all()
    finally:
        ray.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    model, paths = rnnc.load(options.library), sorted(options.folder.resolve().glob("*.npy"))
    with tempfile.TemporaryDirectory() as home:
        keep_ray_local(Path(home))
        rows = score(model, paths, options.workers)
    for row in sorted(rows, key=lambda row: row["name"]):
        print(f"{row['name']}\t{row['score']:.6f}")


if __name__ == "__main__":
    main()
