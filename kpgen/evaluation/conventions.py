"""The rules by which phrases are matched and scores are averaged. Papers differ in every one of them."""

from dataclasses import dataclass, field, fields
from typing import Literal

from kpgen.names import named


@dataclass(frozen=True)
class Convention:
    """One way of scoring. The defaults are those of `standard`; `dataclasses.replace` makes a variant."""

    name: str
    # Porter's stemmer for every document, or Snowball's for those in another language that has one.
    stem: Literal["porter", "porter+snowball"] = field(default="porter+snowball", kw_only=True)
    # As a reader parts words; at spaces only; or by spaCy's rules with hyphenated compounds left whole.
    tokens: Literal["words", "spaces", "compounds"] = "words"
    # What a present phrase is in the stemmed text. As a substring, `art` is present in `partial`.
    presence: Literal["tokens", "substring"] = "tokens"
    # Whether a present phrase may run from the title into the abstract.
    title: Literal["apart", "joined"] = "apart"
    # The wrong answers that a list shorter than k gains: enough to make k, one, or none.
    pad: Literal["to-k", "one", "no"] = "to-k"
    avg: Literal["f1-of-means", "mean-f1"] = "f1-of-means"
    # Phrases that are equal after stemming. One that is kept takes a place and earns nothing.
    repeats: Literal["dropped", "kept"] = "dropped"
    # Predictions that hold a comma, a full stop or `<unk>` as a token.
    invalid: Literal["kept", "dropped"] = "kept"
    # Which wording of a gold phrase counts, where the documents list `alternatives`.
    wording: Literal["first", "last"] = "first"
    # With `reader`, documents that have `reader_keyphrases` are scored against those.
    gold: Literal["all", "reader"] = "all"

    @property
    def signature(self) -> str:
        settings = [f"{one.name}:{getattr(self, one.name)}" for one in fields(self)[1:]]
        return "|".join([f"convention:{self.name}", *settings])


CONVENTIONS = {
    convention.name: convention
    for convention in (
        Convention("standard"),
        # Chan et al. (2019), for text that is already tokenised.
        Convention("chan2019", stem="porter", tokens="spaces", title="joined", invalid="dropped"),
        # Paper A says that it pads to five, but only a single wrong answer reproduces its numbers.
        Convention(
            "mohan2025",
            stem="porter",
            tokens="spaces",
            presence="substring",
            title="joined",
            pad="one",
            wording="last",
        ),
        Convention(
            "popova2024",
            stem="porter",
            tokens="compounds",
            pad="no",
            avg="mean-f1",
            repeats="kept",
            gold="reader",
        ),
    )
}


def as_convention(convention: str | Convention) -> Convention:
    """The convention of that name, or the one given."""
    return convention if isinstance(convention, Convention) else named("convention", convention, CONVENTIONS)
