"""The six plots and the table of bench/experiment.cpp."""

import csv
from pathlib import Path
from statistics import fmean, median, quantiles

from matplotlib.figure import Figure

ARMS = {"pool": "a capture, through the pool", "getrandom": "getrandom"}
PLOTS = {
    "keygen": "Key generation (µs)",
    "prove": "Proving (µs)",
    "verify": "Verifying (µs)",
    "total": "A whole round (µs)",
    "memory": "Memory, with the daemon's (MiB)",
    "load": "CPU, with the daemon's (% of a core)",
}
POINTS = 500

Series = dict[str, list[float]]


def read_arm(file: Path) -> Series:
    with file.open() as lines:
        rows = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(lines)]
    for row in rows:
        row["total"] = row["keygen"] + row["prove"] + row["verify"]
        row["memory"] = row["mib"] + row["daemon_mib"]
        row["load"] = 100 * (row["cpu"] + row["daemon_cpu"]) / row["total"]
    return {name: [row[name] for row in rows] for name in rows[0]}


def parts(values: list[float], count: int) -> list[list[float]]:
    size = max(len(values) // count, 2)
    return [values[start:start + size] for start in range(0, len(values) - size + 1, size)]


def plot(arms: dict[str, Series], picture: Path) -> None:
    """A line is the median of the rows near it, and its band spans 90% of them."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(2, 3, sharex=True).flat, PLOTS.items()):
        highest = 0.0
        for arm, label in ARMS.items():
            places = [part[-1] / 1e6 for part in parts(arms[arm]["rounds"], POINTS)]
            cuts = [quantiles(part, n=20, method="inclusive")
                    for part in parts(arms[arm][name], POINTS)]
            low, middle, high = ([cut[index] for cut in cuts] for index in [0, 9, 18])
            axes.plot(places, middle, label=label, linewidth=0.9)
            axes.fill_between(places, low, high, alpha=0.2, linewidth=0)
            highest = max(highest, *high)
        axes.set(title=title, ylim=(0, 1.1 * highest))
    figure.supxlabel("Rounds (millions)")
    figure.axes[4].legend(title="Keys and nonces from", loc="upper right")
    figure.savefig(picture, dpi=90, metadata={"Software": None})


def report(results: Path, picture: Path) -> list[list[str]]:
    arms = {arm: read_arm(results / f"{arm}.csv") for arm in ARMS}
    plot(arms, picture)

    def row(title: str, values: list[float]) -> list[str]:
        return [title, *(f"{value:.1f}" for value in values), f"{values[0] / values[1]:.3f}"]

    def means(*names: str) -> list[float]:
        return [sum(fmean(series[name]) for name in names) for series in arms.values()]

    def tenth(name: str, index: int) -> list[float]:
        return [median(parts(series[name], 10)[index]) for series in arms.values()]

    return [
        [f"{arms['pool']['rounds'][-1]:,.0f} rounds", "pool", "`getrandom`", "ratio"],
        *(row(PLOTS[name], means(name)) for name in ["keygen", "prove", "verify", "total"]),
        row("The same, plus all of the daemon's CPU", means("total", "daemon_cpu")),
        row("A round in the first tenth, median (µs)", tenth("total", 0)),
        row("A round in the last tenth", tenth("total", -1)),
        row("Memory in the first tenth, with the daemon's (MiB)", tenth("memory", 0)),
        row("Memory in the last tenth", tenth("memory", -1)),
    ]
