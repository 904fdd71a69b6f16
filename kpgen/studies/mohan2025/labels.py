"""What paper A calls its rows, columns and scores."""

from pathlib import Path

from kpgen.aggregation import LABELS

CONVENTION = "mohan2025"
OURS = "This run"
KINDS = ("present", "absent")
RECALL = ("absent/r@10", "absent/r@inf")
PROMPTS = {
    "baseline": "Baseline",
    "present": "Present Specialist",
    "absent": "Absent Specialist",
    "order": "Order Control",
    "length": "Length Control",
    "combined": "Combined Control",
}
BASELINE, GREEDY, FREQUENCY = PROMPTS["baseline"], "Greedy", LABELS["frequency"]
SPECIALISTS = (PROMPTS["present"], PROMPTS["absent"])
CONTROLS = (PROMPTS["order"], PROMPTS["length"], PROMPTS["combined"])
MERGES = tuple(label for method, label in LABELS.items() if method != "single")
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


def row_label(method: str, prompt: str = "baseline", search: str = "sample", examples: str = "") -> str:
    """The paper's name for a row, followed by whatever departs from its usual setting."""
    worded = PROMPTS.get(prompt, f"Prompt {Path(prompt).name}")
    parts = [worded] if method == "single" else [LABELS[method], "" if prompt == "baseline" else worded]
    label = ", ".join(filter(None, [*parts, examples]))
    return beams(label) if search == "beam" else label


def beams(label: str) -> str:
    return f"{label}, beams"
