"""Generate, extract and evaluate keyphrases."""

from importlib import import_module
from typing import Any

from kpgen.names import submodule

__version__ = "0.1.0"

# Public names are imported on first use, so that `import kpgen` and `kpgen --help` stay instant.
_HOMES = {
    "load": "corpus.loading",
    "generate": "generation.generate",
    "finetune": "finetuning.finetune",
    "load_samples": "generation.samples",
    "parse": "generation.parser",
    "aggregate": "aggregation",
    "tag": "tagging.tag",
    "fit": "styles.fitting",
    "tag_files": "tagging.tag_files",
    "extract": "extraction.extract",
    "derive_stop_words": "extraction.stop_words",
    "load_predictions": "evaluation.predictions",
    "evaluate": "evaluation.metrics",
    "evaluate_semantic": "evaluation.semantic",
    "errors": "evaluation.outcomes",
    "compare": "report.comparison",
    "highlight": "tagging.highlight",
    "overview": "tagging.overview",
    "Cluster": "cluster.cluster",
    "is_present": "text.presence",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"kpgen.{_HOMES[name]}"), name)
    return submodule(__name__, name)


def __dir__() -> list[str]:
    return __all__
