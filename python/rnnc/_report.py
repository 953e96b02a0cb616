"""What `verify` finds."""

import os
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["accurate", "ill-conditioned", "wrong"]

EXPLANATIONS = {
    "accurate": "rnnc is as close to float64 as rounding allows",
    "ill-conditioned": "the model amplifies rounding: float32 PyTorch is itself far from float64",
    "wrong": "rnnc is further from float64 than rounding explains",
}


@dataclass(frozen=True)
class Comparison:
    """One result at one length. Errors are the largest, against PyTorch in float64."""

    name: str
    length: int | None
    verdict: Verdict
    error: float
    torch_error: float  # of PyTorch at the model's own precision
    scale: float  # the result's largest magnitude
    error_by_step: tuple[float, ...] = ()  # for a result with a time axis
    torch_error_by_step: tuple[float, ...] = ()


@dataclass(frozen=True)
class Report:
    """True only if the verdict is "accurate"."""

    __module__ = "rnnc"

    verdict: Verdict
    results: tuple[Comparison, ...]
    diverges_at: str | None  # the first submodule that does; "" is the model's own code

    def __bool__(self) -> bool:
        return self.verdict == "accurate"

    def __str__(self) -> str:
        lines = [
            f"{'result':<12} {'length':>6} {'rnnc':>9} {'PyTorch':>9} {'scale':>9}  rnnc over time"
        ]
        for row in self.results:
            steps = row.error_by_step
            parts = [steps[len(steps) * k // 4 : len(steps) * (k + 1) // 4] for k in range(4)]
            quarters = " ".join(f"{max(part):.0e}" for part in parts if part)
            remark = "" if row.verdict == "accurate" else f"  {row.verdict}"
            lines.append(
                f"{row.name:<12} {row.length or '':>6} {row.error:>9.1e} {row.torch_error:>9.1e} "
                f"{row.scale:>9.1e}  {quarters}{remark}".rstrip()
            )
        lines.append(f"{self.verdict}: {EXPLANATIONS[self.verdict]}")
        if self.diverges_at is not None:
            place = (
                f"the submodule '{self.diverges_at}'"
                if self.diverges_at
                else "the model's own code"
            )
            lines.append(f"it first diverges in {place}")
        return "\n".join(lines)

    def plot(self, path: str | os.PathLike[str], /) -> None:
        """Draws the error over time, at the greatest length. It needs matplotlib."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        for number, row in enumerate({row.name: row for row in self.results}.values()):
            last = (row.length or 1) - 1
            steps = range(len(row.error_by_step)) if row.error_by_step else [last]
            style = {"color": f"C{number}", "marker": "" if row.error_by_step else "o"}
            axes.plot(steps, row.error_by_step or row.error, label=f"{row.name}, rnnc", **style)
            theirs = row.torch_error_by_step or row.torch_error
            axes.plot(
                steps,
                theirs,
                label=f"{row.name}, PyTorch",
                linestyle=":",
                fillstyle="none",
                **style,
            )
        axes.set(xlabel="step", ylabel="largest error against float64", title=self.verdict)
        axes.set_yscale("symlog", linthresh=1e-9)
        axes.legend(fontsize="small")
        figure.savefig(path)
