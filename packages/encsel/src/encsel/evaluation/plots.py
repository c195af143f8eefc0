"""The paper's three plots, drawn from an evaluation."""

from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from combicore.errors import UnsupportedError
from combicore.files import StrPath, atomic_path, make_folder
from encsel.evaluation.protocol import Evaluation

_FEATURES_SHOWN = 20


def prepare_plots(folder: StrPath) -> Path:
    """Refuse what would stop the plots, before the long work starts."""
    if find_spec("matplotlib") is None:
        raise UnsupportedError("plots need matplotlib: install encsel[plot]")
    return make_folder(folder)


def plot_evaluation(evaluation: Evaluation, folder: StrPath) -> list[Path]:
    """Write cycles.png, portfolio.png and, if it was measured, importance.png."""
    folder = prepare_plots(folder)
    from matplotlib.figure import Figure

    drawings = {"cycles": _cycles, "portfolio": _portfolio} | (
        {"importance": _importance} if evaluation.importance else {}
    )
    for name, draw in drawings.items():
        figure = Figure((8, 4.5), layout="constrained")
        draw(figure, evaluation)
        with atomic_path(folder / f"{name}.png") as path:
            figure.savefig(path, dpi=90)
    return [folder / f"{name}.png" for name in drawings]


def _cycles(figure: Any, evaluation: Evaluation) -> None:
    panels: dict[str, Any] = {
        "mean PAR10, s": evaluation.seconds_by_cycle,
        "time-outs": evaluation.timeouts_by_cycle,
    }
    for axes, (label, series) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.boxplot(list(series.values()), tick_labels=list(series), showmeans=True)
        axes.set_ylabel(label)
        axes.tick_params("x", rotation=30)
    cores = f"{evaluation.cores} cores" if evaluation.cores > 1 else "one core"
    figure.suptitle(f"{evaluation.cycles} test sets, split by {evaluation.split}, {cores}")


def _portfolio(figure: Any, evaluation: Evaluation) -> None:
    axes, sizes = figure.subplots(), range(1, len(evaluation.portfolio_par10) + 1)
    axes.plot(sizes, evaluation.portfolio_par10, marker="o")
    axes.axhline(1, color="grey", linestyle=":")
    axes.set(xticks=sizes, xlabel="configurations in the portfolio", ylabel="its virtual best / that of all")


def _importance(figure: Any, evaluation: Evaluation) -> None:
    axes, shown = figure.subplots(), dict(islice(evaluation.importance.items(), _FEATURES_SHOWN))
    axes.barh(range(len(shown)), list(shown.values()))
    axes.set_yticks(range(len(shown)), list(shown), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("seconds lost on each instance when the feature is shuffled")
