"""What paper A calls its rows, columns and scores."""

from collections.abc import Collection, Iterable
from pathlib import Path

from kpgen.aggregation import AGGREGATIONS
from kpgen.generation.prompts import DEFAULT_PROMPT, REWORDED

CONVENTION = "mohan2025"
OURS = "This run"
BEAMS = "beams"
KINDS = ("present", "absent")
AT_M = ("present/f1@m", "absent/f1@m")
RECALL = ("absent/r@10", "absent/r@inf")
PROMPTS = {
    "baseline": "Baseline",
    "present": "Present Specialist",
    "absent": "Absent Specialist",
    "order": "Order Control",
    "length": "Length Control",
    "combined": "Combined Control",
}
BASELINE, GREEDY, GOLD = PROMPTS["baseline"], "Greedy", "Gold"
SPECIALISTS = (PROMPTS["present"], PROMPTS["absent"])
CONTROLS = (PROMPTS["order"], PROMPTS["length"], PROMPTS["combined"])
MERGES = tuple(AGGREGATIONS[name].label for name in ("union", "concat", "interleave", "frequency"))
UNION, FREQUENCY = MERGES[0], MERGES[-1]
# Any other method is a user's. In this order they take their colours, so each keeps its own in every figure.
METHODS = (*reversed(MERGES), BASELINE, GREEDY)
# The paper's benchmarks, under their names in data/published.
BENCHMARKS = {
    "inspec": "Inspec",
    "krapivin": "Krapivin",
    "semeval2010": "SemEval",
    "kp20k": "KP20K",
    "kptimes": "KPTimes",
}


def benchmark_of(dataset: str, split: str) -> str:
    """The paper's benchmark that a dataset's split is an edition of, or "" if it is none of them."""
    name = dataset.removesuffix("-tokenized")
    return name if name in BENCHMARKS and split == "test" else ""


def with_benchmarks(datasets: dict[str, str]) -> dict[str, str]:
    """Each dataset's label and benchmark, followed by the paper's benchmarks that are not among them."""
    return datasets | {label: name for name, label in BENCHMARKS.items() if name not in datasets.values()}


def dataset_label(dataset: str, split: str) -> str:
    if benchmark := benchmark_of(dataset, split):
        # The paper's input was the tokenized edition.
        return BENCHMARKS[benchmark] + (" (cased)" if dataset == "krapivin" else "")
    return Path(dataset).name + ("" if split == "test" else f" ({split})")


def model_label(title: str, prompt: str) -> str:
    """Under our wording of the prompts, a model has its own group of rows, with its own Baseline."""
    return f"{title} ({DEFAULT_PROMPT} prompt)" if prompt in REWORDED else title


def beams(row: str) -> str:
    return f"{row}, {BEAMS}"


def extra_width(names: Iterable[str]) -> float:
    """The inches by which a figure must outgrow its column to hold these names on its axis."""
    return 0.07 * max(0, max(map(len, names)) - 21)


def check_systems(systems: Iterable[str], models: Collection[str]) -> None:
    """Refuse a user's label that would share its row or column with one of the study's own."""
    for label in systems:
        first = label.partition("@")[0].partition(", ")[0]
        if label in models or first in (*METHODS, *PROMPTS.values(), GOLD, "Title", "Abstract"):
            raise ValueError(f"the tables already have a row called {first!r}. Give {label!r} another label.")
