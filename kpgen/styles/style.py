"""A style and its file: arrays and a JSON description in safetensors, so that loading runs no code."""

import json
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, PositiveInt
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from kpgen import paths
from kpgen.atomic import replacing
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.evaluation.matching import Matcher
from kpgen.names import unknown
from kpgen.styles import SHIPPED
from kpgen.styles.bank import Arrays, Bank, Neighbours
from kpgen.styles.features import Memory
from kpgen.styles.ngrams import IN_ENGLISH, Language
from kpgen.text.stemming import ENGLISH

# Raise this, with a migration, when the file, the candidates, the features or the head change.
FORMAT = 2
_MEMORIES = ("own", "other")
_GROUPS = ("adapter", "head", "fusion", "probes", "bank", "ranker")


class Pretrained(BaseModel, frozen=True):
    """Which encoder, and how many of its layers."""

    name: str
    revision: str | None  # a folder has none
    layers: PositiveInt
    digest: str = ""  # of the weights, since a style gives nonsense on any others


class Validation(BaseModel, frozen=True):
    """Present F1@M under cross-validation, beside that of the style which the fit started from."""

    documents: int
    folds: int
    fitted: float
    start: float
    start_name: str
    difference: tuple[float, float]  # its 95% interval
    seen: int  # documents that the starting style had been fitted on

    def __str__(self) -> str:
        low, high = self.difference
        verdict = "helped" if low > 0 else "did harm" if high < 0 else "made no clear difference"
        seen = f"\nThat style was fitted on {self.seen:,} of these records, so both scores are too high."
        return (
            f"Present F1@M on {self.documents:,} records: {self.fitted:.1f} fitted ({self.folds}-fold "
            f"cross-validation), {self.start:.1f} with the {self.start_name} style.\n"
            f"Fitting {verdict}: {self.fitted - self.start:+.1f}, 95% interval [{low:+.1f}, {high:+.1f}]."
        ) + (seen if self.seen else "")


class Description(BaseModel, frozen=True):
    encoder: Pretrained
    languages: tuple[str, ...]
    calibration: tuple[float, float]  # the slope and shift of a logit
    int8: bool = False  # whether a CPU may run the encoder so, which was measured for the shipped styles
    nesting: float | None = None  # the probability from which a phrase may lie inside another of its list
    keeps_keywords: bool = False  # whether its file may hold a user's keywords as text
    # For each language. A style that has them also uses the language's own stemmer, and any other Porter's.
    function_words: dict[str, str] = {}
    validation: Validation | None = None

    @property
    def matcher(self) -> Matcher:
        """That of the stems which the style's hashes are made from."""
        standard = CONVENTIONS["standard"]
        return Matcher(standard if self.function_words else replace(standard, stem="porter"))

    def languages_of(self, docs: pd.DataFrame) -> list[Language]:
        codes = [matcher.language for matcher in self.matcher.each(docs)]
        listed = {code: frozenset(self.function_words.get(code, "").split()) for code in set(codes)}
        languages = {code: Language(code, words, words) for code, words in listed.items()}
        return [IN_ENGLISH if code == ENGLISH else languages[code] for code in codes]


@dataclass(frozen=True, eq=False, repr=False)
class Style:
    """What one group of annotators takes for a keyphrase. Give it to `kpgen.tag`, or `save` it."""

    name: str
    description: Description
    adapter: Arrays
    head: Arrays
    memories: tuple[Memory, Memory]  # of its own collection, and of other labelled documents
    fusion: Arrays
    # Format 1 has none of these, and nor has a style on an encoder of the user's choice.
    probes: Arrays = field(default_factory=dict)
    bank: Arrays = field(default_factory=dict)
    ranker: Arrays = field(default_factory=dict)  # of absent phrases
    neighbours: Neighbours | None = None  # the one part that holds a user's text: their keywords

    @property
    def languages(self) -> tuple[str, ...]:
        return self.description.languages

    @property
    def validation(self) -> Validation | None:
        return self.description.validation

    @cached_property
    def fingerprint(self) -> str:
        return sha256(self._bytes(keywords=True)).hexdigest()

    def described(self, **changes: object) -> Style:
        """A copy with some of its description changed."""
        return replace(self, description=self.description.model_copy(update=changes))

    def knows(self, document: Memory) -> bool:
        """Whether it was fitted on the document that this is the memory of."""
        return any(memory.holds(document) for memory in self.memories)

    @cached_property
    def opened_bank(self) -> Bank | None:
        return Bank(self.bank) if self.bank else None

    def save(self, path: str | Path) -> None:
        with replacing(path) as partial:
            partial.write_bytes(self._bytes(keywords=self.description.keeps_keywords))

    def __repr__(self) -> str:
        about = f"The {self.name} style ({', '.join(self.languages)}), on {self.description.encoder.name}."
        return f"{about}\n{self.validation}" if self.validation else about

    def _bytes(self, keywords: bool) -> bytes:
        groups = {name: getattr(self, name) for name in _GROUPS}
        groups["neighbours"] = self.neighbours.arrays if self.neighbours and keywords else {}
        groups |= {name: memory._asdict() for name, memory in zip(_MEMORIES, self.memories, strict=True)}
        arrays = {
            f"{group}/{name}": np.ascontiguousarray(array)
            for group, members in groups.items()
            for name, array in members.items()
        }
        about = {"format": FORMAT, "checksum": checksum(arrays), **self.description.model_dump()}
        return save(arrays, {"kpgen-style": json.dumps(about)})


def load_style(source: str | Path | Style) -> Style:
    """A shipped style by its name, or a saved one by its path."""
    if isinstance(source, Style):
        return source
    if not isinstance(source, str | Path):
        raise ValueError(f"a style is a name, a path or what kpgen.fit returns, not {type(source).__name__}.")
    if isinstance(source, str) and source.lower() in SHIPPED:
        return _shipped(source.lower())
    path = Path(source).expanduser()
    if path.is_file():
        return _read(path)
    if path.suffix or len(path.parts) > 1:
        raise FileNotFoundError(f"there is no style file {path.absolute()}.")
    raise unknown("style or file", str(source), SHIPPED)


def shipped_path(name: str) -> Path:
    return paths.BUNDLED / "styles" / f"{name}.style"


@cache
def _shipped(name: str) -> Style:
    return _read(shipped_path(name))


def _read(path: Path) -> Style:
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()["kpgen-style"])
            version = int(about["format"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if 1 <= version <= FORMAT:
            return _style(path.stem, about, arrays)
    except SafetensorError, ValueError, KeyError, TypeError:
        raise ValueError(f"{path} is not a style that kpgen saved, or it is damaged.") from None
    raise ValueError(
        f"{path} is a style of format {version}, and this kpgen reads up to {FORMAT}. Upgrade kpgen."
    )


def _style(name: str, about: dict, arrays: Arrays) -> Style:
    if about["checksum"] != checksum(arrays):
        raise ValueError("wrong checksum")

    def group(name: str) -> Arrays:
        return {key.removeprefix(f"{name}/"): arrays[key] for key in arrays if key.startswith(f"{name}/")}

    own, other = (Memory(**group(name)) for name in _MEMORIES)
    groups = {name: group(name) for name in _GROUPS}
    groups["head"] = {
        name.replace("pieces.", "tokens."): array for name, array in groups["head"].items()
    }  # format 1
    neighbours = Neighbours(group("neighbours")) if group("neighbours") else None
    return Style(name, Description(**about), memories=(own, other), neighbours=neighbours, **groups)


def checksum(arrays: Arrays) -> str:
    return sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
