"""Read a SKOS vocabulary with rdflib. Only the file itself is read: nothing that it points to is fetched."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kpgen.readers.decoding import read_lines
from kpgen.readers.formats import split_name

# JSON-LD is not among them, since its parser downloads the contexts that a file names.
FORMATS = {
    **dict.fromkeys((".ttl", ".nt", ".n3"), "turtle"),
    **dict.fromkeys((".rdf", ".xml", ".owl", ".skos"), "xml"),
}
_SKOS, _XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"
_PROPERTIES = {
    **{space + "prefLabel": "preferred" for space in (_SKOS, _XL)},
    **{space + name: "other" for space in (_SKOS, _XL) for name in ("altLabel", "hiddenLabel")},
    _XL + "literalForm": "form",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#type": "type",
    "http://www.w3.org/2000/01/rdf-schema#label": "label",
    "http://www.w3.org/2002/07/owl#deprecated": "deprecated",
    "http://purl.org/dc/terms/isReplacedBy": "successor",
}
_NO_CONCEPTS = {_SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")}


class Label(NamedTuple):
    text: str
    language: str  # in lower case, or "" if it is for any


class Labelled(NamedTuple):
    """A concept with its labels in all languages."""

    uri: str
    preferred: list[Label]
    others: list[Label]


def read_skos(path: Path) -> list[Labelled]:
    """The concepts in use. A deprecated one's labels pass to its successor, if it has just one."""
    from_file = _statements(path)

    def values(node: Any, name: str) -> list[Any]:
        return from_file.get((node, name), [])

    def labels(node: Any, *names: str) -> list[Label]:
        found = (value for name in names for value in values(node, name))
        literals = (literal for value in found for literal in values(value, "form") or [value])
        return sorted(
            Label(text, (literal.language or "").lower())
            for literal in literals
            if hasattr(literal, "language") and (text := " ".join(literal.split()))
        )

    retired = {node for node, name in from_file if name == "deprecated" and _is_true(values(node, name))}
    concepts = {
        node: Labelled("" if node.n3().startswith("_:") else str(node), own, labels(node, "other"))
        for node, name in from_file
        if name == "preferred"
        and node not in retired
        and _NO_CONCEPTS.isdisjoint(map(str, values(node, "type")))
        and (own := labels(node, "preferred"))
    }
    for node in sorted(retired):
        if len(successors := values(node, "successor")) == 1 and successors[0] in concepts:
            concepts[successors[0]].others.extend(labels(node, "preferred", "label", "other"))
    if not concepts:
        raise ValueError(f"{path} has no SKOS concept: nothing in it has a skos:prefLabel.")
    return sorted(concepts.values())


def _is_true(values: Iterable[Any]) -> bool:
    return any(str(value).lower() in ("true", "1") for value in values)


def _statements(path: Path) -> dict[tuple[Any, str], list[Any]]:
    """The values of each node's `_PROPERTIES`. The rest of the graph is most of it, and is not kept."""
    try:
        from rdflib import Graph
    except ImportError:
        raise ValueError(
            f'{path} is SKOS, which needs rdflib. In the kpgen folder, run: pip install ".[skos]"'
        ) from None
    found: defaultdict[tuple[Any, str], list[Any]] = defaultdict(list)

    class Sieve(Graph):
        def add(self, triple: Any) -> Any:
            node, predicate, value = triple
            if (name := _PROPERTIES.get(str(predicate))) and value not in found[node, name]:
                found[node, name].append(value)
            return self

    format = FORMATS[split_name(path)[1]]
    try:
        # XML names its own encoding. Python's parser for it loads no external entity or DTD.
        data = _bytes(path) if format == "xml" else "".join(read_lines(path))
        Sieve().parse(data=data, format=format, publicID=path.resolve().as_uri())
    except Exception as error:  # rdflib's parsers share no class of error
        reason = " ".join(str(error).split())[:200]
        kind = "RDF/XML" if format == "xml" else "Turtle"
        raise ValueError(f"cannot read {path} as SKOS in {kind}: {reason}") from None
    return dict(found)


def _bytes(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()


def in_language(labels: Iterable[Label], languages: Sequence[str]) -> list[str]:
    """The labels in these languages, and then those for any. `en` also takes `en-GB`."""
    fitting = [
        (label.language not in languages, not label.language, label.text)
        for label in labels
        if not label.language or {label.language, label.language.partition("-")[0]} & set(languages)
    ]
    return [text for *_, text in sorted(fitting)]


def chosen_language(concepts: Iterable[Labelled], wanted: str | None, usual: Sequence[str]) -> str:
    """The `wanted` language if there are labels in it, or by default a `usual` one or else the commonest."""
    tags = [label.language for concept in concepts for label in concept.preferred if label.language]
    counts = Counter(tag.partition("-")[0] for tag in tags)
    if wanted is None:
        return next(
            (name for name in usual if name in counts), max(counts, key=counts.__getitem__, default="")
        )
    if wanted.lower() not in {*counts, *tags}:
        has = f"It has {', '.join(sorted(counts))}" if counts else "It does not name its labels' language"
        raise ValueError(f"the vocabulary has no labels in the language {wanted!r}. {has}.")
    return wanted.lower()
