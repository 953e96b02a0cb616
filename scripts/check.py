"""Runs the project's checks on a finished build in build/, and counts them. test.sh calls this."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
JOBS = len(os.sched_getaffinity(0))

# Whether each check of a stage passed.
Outcomes = Iterator[bool]


def run(*command: object, quiet: bool = True, **environment: str) -> bool:
    """A quiet command's output is shown only if it fails."""
    words = [str(word) for word in command]
    process = subprocess.run(
        words, cwd=ROOT, env=os.environ | environment, capture_output=quiet, errors="replace"
    )
    if process.returncode != 0 and quiet:
        print(f"FAILED: {' '.join(words)[:200]}\n{process.stdout}{process.stderr}", flush=True)
    return process.returncode == 0


def python(*arguments: object, quiet: bool = True, **environment: str) -> bool:
    return run(sys.executable, "-m", *arguments, quiet=quiet, **environment)


def sources(*suffixes: str) -> list[Path]:
    folders = [path for path in ROOT.iterdir() if not path.name.startswith((".", "build"))]
    return sorted(path for top in folders for path in top.rglob("*") if path.suffix in suffixes)


def reported(succeeded: bool, report: Path) -> Outcomes:
    """The cases of a JUnit report. A runner that fails with no failed case counts as one."""
    outcomes = []
    if report.exists():
        for case in ElementTree.parse(report).iter("testcase"):
            if case.find("skipped") is None:
                outcomes.append(case.find("failure") is None and case.find("error") is None)
        report.unlink()
    yield from outcomes
    if not outcomes or (all(outcomes) and not succeeded):
        yield False


def ctest(build: Path, *options: str) -> Outcomes:
    report = build / "unit.xml"
    command = ["ctest", "--test-dir", build, "-j", JOBS, "--output-on-failure", *options]
    return reported(run(*command, "--output-junit", report, CK_DEFAULT_TIMEOUT="120"), report)


def pytest(*options: object, **environment: str) -> Outcomes:
    report = BUILD / "pytest.xml"
    command = ["pytest", "-q", "-n", JOBS, "--junit-xml", report, *options]
    return reported(python(*command, quiet=False, **environment), report)


def build_variant(name: str, options: list[str], targets: list[str]) -> bool:
    """Builds in build/NAME, with little optimisation, since compiling takes longer than testing."""
    folder = BUILD / name
    quick = ["-DCMAKE_BUILD_TYPE=Quick", "-DCMAKE_C_FLAGS_QUICK=-Og -g1", "-DRNNC_PYTHON=OFF"]
    return run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *quick, *options) and run(
        "cmake", "--build", folder, "--parallel", JOBS, "--target", *targets
    )


def check_format() -> Outcomes:
    yield run("clang-format-19", "--dry-run", "--Werror", *sources(".c", ".h", ".cpp"))
    yield python("ruff", "format", "--check")


def check_python() -> Outcomes:
    yield python("ruff", "check")
    tools = [
        path for top in ("scripts", "bench", "examples") for path in (ROOT / top).rglob("*.py")
    ]
    yield python("mypy", ROOT / "python" / "rnnc", *tools)
    # The library's packages have the names of real ones, so they are checked apart.
    library = ROOT / "frontend" / "lib"
    packages = [path.parent for path in library.glob("*/__init__.py")]
    yield python("mypy", *packages, MYPYPATH=str(library))


def check_tidy() -> Outcomes:
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    files = {Path(command["file"]) for command in commands} & set(sources(".c"))
    with ThreadPoolExecutor(JOBS) as pool:
        yield all([*pool.map(lambda path: run("clang-tidy-19", "-p", BUILD, path), sorted(files))])


def check_unit() -> Outcomes:
    return ctest(BUILD)


def check_pytest() -> Outcomes:
    return pytest("--durations", 10)


def check_address() -> Outcomes:
    """The unit tests, the passes and the command line, under ASan and UBSan."""
    if not build_variant("asan", ["-DRNNC_SANITIZE=address,undefined"], ["all"]):
        yield False
        return
    yield from ctest(BUILD / "asan")
    tests = [f"tests/test_{name}.py" for name in ("passes", "models", "cli")]
    yield from pytest(*tests, RNNC=str(BUILD / "asan" / "rnnc"))


def check_threads() -> Outcomes:
    """Under TSan: first the build without LLVM, then JIT compiles on several threads."""
    options = ["-DRNNC_SANITIZE=thread", "-DRNNC_LLVM=OFF"]
    tests = ["test_threads", "test_pool", "test_instance"]
    if build_variant("tsan", options, tests):
        yield from ctest(BUILD / "tsan", "-R", f"^({'|'.join(tests)})$")
    else:
        yield False
    if build_variant("tsan", ["-DRNNC_LLVM=ON"], ["test_threads"]):
        yield from ctest(BUILD / "tsan", "-R", "^test_threads$")
    else:
        yield False


STAGES: dict[str, Callable[[], Outcomes]] = {
    "format": check_format,
    "python": check_python,
    "unit": check_unit,
    "pytest": check_pytest,
    "tidy": check_tidy,
    "asan": check_address,
    "tsan": check_threads,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", help=f"any of {', '.join(STAGES)}; all by default")
    names = parser.parse_args().stages or list(STAGES)
    if unknown := set(names) - set(STAGES):
        parser.error(f"no such stage: {', '.join(sorted(unknown))}")
    outcomes = []
    for name in names:
        start = time.monotonic()
        own = list(STAGES[name]())
        verdict = "ok" if all(own) else "FAILED"
        print(f"== {name}: {verdict} in {time.monotonic() - start:.0f} s", flush=True)
        outcomes += own
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
