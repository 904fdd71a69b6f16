"""Download a benchmark's split once, and keep it in the form that `KPGEN_DATA` holds."""

import gzip
import io
import json
import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from kpgen import paths
from kpgen.readers.jsonl import read_jsonl

Record = dict[str, Any]
Fetch = Callable[[str], Path]  # from an address to the downloaded file

SAMPLE = "sample"
GITHUB = "https://raw.githubusercontent.com"
HUGGING_FACE = "https://huggingface.co"

_INSPEC = "boudinfl/hulth-2003-pre/9c42c1bceb85f0a6d2f7f75badbea8c278ba2768/src/Hulth2003.tar.gz"
_SEMEVAL2010_GOLD = "boudinfl/semeval-2010-pre/9e5efde6de1f10264ae6af5b273d08babad27a99/references"
_SEMEVAL2010_TEXT = "melsk125/SciCorefCorpus/c51de46be67c74c2947d408d6b43b6f0d0566642/data"
_KRAPIVIN = "smolPixel/French-keyphrase-generation/1c2baadb389eb2168b437337dd2da7f20ec08a93/data/krapivin"
_KRAPIVIN_IDS = (
    "boudinfl/krapivin-2009-pre/c2ed0d5e7ae05521c9f3a19897b23b4357000209/references/test.author.json"
)
_KRAPIVIN_TOKENIZED = (
    "TuhinKundu/keyphrase_gen/cc49862c1c36f0b18a60d8371168ffe1fbbdb18a"
    "/graph_outputs/krapivin_llama3_kpp_test.json"
)
_SEMEVAL2017 = (
    "LIAAD/KeywordExtractor-Datasets/8cd1e18ab750143e2075457ef5e0481754e3e966/datasets/SemEval2017.zip"
)

# By the end of the file's address.
SHA256 = {
    "/Hulth2003.tar.gz": "0cca8dbc5ec28e6638cf75a38263f341d94743259252e6b7fff2f02e6028610f",
    "/test.combined.stem.json": "4e1bfff1d538c13dc10f26bec591161cff86161c4a51f853d086dfa3405d1d1b",
    "/test.reader.stem.json": "8cbfe4354ca5e43e917284e1f126125c8d0a94403c02413ea57b3ec0b5f8a4bd",
    "/test.author.stem.json": "f73db3d95a1fa19c3d907cb1b28441c9c24e818b3f1b911a8aa078f128118be2",
    "/krapivin_test.src": "14c1f609fb4294ba68523f09a80e95b106639a7043e1c000087d8b3cda502c85",
    "/krapivin_test.tgt": "13965cf26e4e69de400312cccaf1825c76daed7f37d09f764055ef7a7888fc80",
    "/krapivin_llama3_kpp_test.json": "36b13a8b4f2f30e9a66b7f8ba161ccc9c82f2ee577021e8f959d8e133d8f4ad6",
    "/SemEval2017.zip": "c1653edc039abdd45d747dfb73d971422355f8151cbed00ad17fbce92a0981e9",
    "/kp20k/resolve/main/test.json": "bde2d949cc8767c8ec4b3fbc6d25d1d218d1397cba58d130c33d17fd22af25cf",
}


@dataclass(frozen=True)
class Benchmark:
    """`records(fetch, splits[split])` yields a split's documents in their published order."""

    records: Callable[[Fetch, Any], Iterator[Record]]
    splits: dict[str, Any]
    news: bool = False


def _inspec(fetch: Fetch, part: str) -> Iterator[Record]:
    with tarfile.open(fetch(f"{GITHUB}/{_INSPEC}")) as outer:
        packed = outer.extractfile(f"Hulth2003/{part}.zip") or io.BytesIO()
        archive = zipfile.ZipFile(io.BytesIO(packed.read()))
    texts, gold = _members(archive, ".abstr"), _members(archive, ".uncontr")
    for id_ in sorted(texts, key=int):
        title, abstract = re.split(r"\n(?!\t)", texts[id_], maxsplit=1)  # a wrapped line starts with a tab
        yield _record(id_, title, abstract, gold[id_].split(";"))


def _semeval2010(fetch: Fetch, pattern: str) -> Iterator[Record]:
    combined, reader, author = (
        _json(fetch(f"{GITHUB}/{_SEMEVAL2010_GOLD}/{pattern.format(who)}"))
        for who in ("combined", "reader", "author")
    )
    for id_ in sorted(combined, key=lambda id_: (id_[0], int(id_[2:]))):
        text = fetch(f"{GITHUB}/{_SEMEVAL2010_TEXT}/{id_}.txt").read_text(encoding="utf-8")
        title, abstract = text.strip().split("\n", 1)
        # Each gold phrase is a list of its accepted wordings.
        golds = [gold.get(id_, []) for gold in (combined, reader, author)]
        by_both, by_readers, by_authors = ([wordings[0] for wordings in gold] for gold in golds)
        yield _record(id_, title, abstract, by_both) | {
            "reader_keyphrases": _collapsed(by_readers),
            "author_keyphrases": _collapsed(by_authors),
            "alternatives": {first: rest for gold in golds for first, *rest in map(_collapsed, gold) if rest},
            "stemmed": ".stem." in pattern,
        }


def _krapivin(fetch: Fetch, rows: slice) -> Iterator[Record]:
    texts, gold = (
        list(read_jsonl(fetch(f"{GITHUB}/{_KRAPIVIN}/krapivin_test.{end}"))) for end in ("src", "tgt")
    )
    for id_, text, phrases in zip(_krapivin_ids(fetch)[rows], texts[rows], gold[rows], strict=True):
        yield _record(id_, text["title"], text["abstract"], phrases["keywords"])


def _krapivin_tokenized(fetch: Fetch, rows: slice) -> Iterator[Record]:
    run = _json(fetch(f"{GITHUB}/{_KRAPIVIN_TOKENIZED}"))
    for id_, text, phrases in zip(_krapivin_ids(fetch)[rows], run["src"], run["targets"], strict=True):
        # The title ends at the first full stop that is not a decimal point.
        title, abstract = re.split(r"(?<= \.) (?!<digit> )|$", text, maxsplit=1)
        yield _record(id_, title, abstract, phrases)


def _krapivin_ids(fetch: Fetch) -> list[str]:
    """The ids of all 2,304 papers, of which this edition has the first 460."""
    return sorted(_json(fetch(f"{GITHUB}/{_KRAPIVIN_IDS}")))


def _semeval2017(fetch: Fetch, rows: slice) -> Iterator[Record]:
    with zipfile.ZipFile(fetch(f"{GITHUB}/{_SEMEVAL2017}")) as archive:
        texts, gold = _members(archive, ".txt"), _members(archive, ".key")
    for id_ in sorted(gold)[rows]:
        yield _record(id_, "", texts[id_], gold[id_].split("\n"))


def _taln(repository: str, fetch: Fetch, file: str, body: str = "abstract") -> Iterator[Record]:
    """The editions of the TALN group, which are JSON Lines even where they are named `.json`."""
    hub = os.environ.get("HF_ENDPOINT", HUGGING_FACE).rstrip("/")
    for row in read_jsonl(fetch(f"{hub}/datasets/taln-ls2n/{repository}/resolve/main/{file}")):
        yield _record(str(row["id"]), row["title"], row[body], row["keyphrases"])


def _record(id_: str, title: str, abstract: str, phrases: list[str]) -> Record:
    return {
        "id": id_,
        "title": " ".join(title.split()),
        "abstract": " ".join(abstract.split()),
        "keyphrases": _collapsed(phrases),
    }


def _collapsed(phrases: list[str]) -> list[str]:
    return [" ".join(words) for phrase in phrases if (words := phrase.split())]


def _members(archive: zipfile.ZipFile, suffix: str) -> dict[str, str]:
    """The text of each file with this suffix, by its stem. Hidden files are what macOS adds to archives."""
    files = (PurePosixPath(name) for name in archive.namelist())
    return {
        file.stem: zipfile.Path(archive, str(file)).read_text(encoding="utf-8")
        for file in files
        if file.suffix == suffix and not file.name.startswith(".")
    }


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


BENCHMARKS = {
    "inspec": Benchmark(_inspec, {"test": "Test", "validation": "Validation", "train": "Training"}),
    "krapivin": Benchmark(_krapivin, {"test": slice(400), "validation": slice(400, 460)}),
    "krapivin-tokenized": Benchmark(_krapivin_tokenized, {"test": slice(400)}),
    "semeval2010": Benchmark(_semeval2010, {"test": "test.{}.stem.json", "train": "train.{}.json"}),
    "semeval2017": Benchmark(_semeval2017, {"test": slice(200), "validation": slice(200, None)}),
    "kp20k": Benchmark(
        partial(_taln, "kp20k"), {"test": "test.json", "validation": "validation.json", "train": "train.json"}
    ),
    "kptimes": Benchmark(
        partial(_taln, "kptimes"),
        {"test": "test.jsonl", "validation": "dev.jsonl", "train": "train.jsonl"},
        news=True,
    ),
    "kpbiomed": Benchmark(
        partial(_taln, "kpbiomed"),
        {"test": "test.jsonl", "validation": "val.jsonl", "train": "train_small.jsonl"},
    ),
    "pubmed": Benchmark(partial(_taln, "schutz", body="text"), {"test": "test.jsonl"}),
}


def on_hand() -> dict[str, dict[str, Path]]:
    """The file of each set and split that needs no download."""
    sets = {SAMPLE: {"test": paths.BUNDLED / "sample.jsonl"}}
    if setting := os.environ.get("KPGEN_DATA"):
        folder = Path(setting).expanduser()
        if not folder.is_dir():
            raise FileNotFoundError(f"KPGEN_DATA names {folder}, which is not a folder.")
        for path in sorted(folder.glob("*.*.jsonl.gz")):
            name, split = path.name.removesuffix(".jsonl.gz").rsplit(".", 1)
            sets.setdefault(name, {})[split] = path
    return sets


def is_benchmark(path: Path) -> bool:
    """Whether a file is a benchmark's split: by a name such as `inspec.test.jsonl`, or by where it lies."""
    split = re.fullmatch(r"(.+)\.(?:test|validation|train)\.jsonl(?:\.gz)?", path.name)
    if not split:
        return False
    known = on_hand().get(split[1], {}).values()
    return split[1].partition("-")[0] in BENCHMARKS or (path.is_file() and any(map(path.samefile, known)))


def download(name: str, split: str) -> Path:
    """The split's file in the cache. It appears there whole or not at all."""
    target = paths.cache() / "benchmarks" / f"{name}.{split}.jsonl.gz"
    if target.is_file():
        return target
    benchmark = BENCHMARKS[name]
    target.parent.mkdir(parents=True, exist_ok=True)
    print(f"Downloading {name}.{split} to {target.parent}", file=sys.stderr)
    with TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as scratch:
        converted = Path(scratch, target.name)
        try:
            with gzip.open(converted, "wt", encoding="utf-8", newline="\n", compresslevel=1) as file:
                for record in benchmark.records(partial(_fetch, scratch), benchmark.splits[split]):
                    file.write(json.dumps(record) + "\n")
                if not file.tell():
                    raise ValueError("it holds no documents")
        except (OSError, ValueError, LookupError, tarfile.TarError, zipfile.BadZipFile) as error:
            cause = f"its files have no {error}" if isinstance(error, LookupError) else str(error).rstrip(".")
            raise OSError(
                f"cannot download {name}.{split}: {cause}. "
                f"If you have the data, save it as {target.name} in a folder that KPGEN_DATA names."
            ) from error
        converted.replace(target)
    return target


def _fetch(folder: str, url: str) -> Path:
    import pooch  # takes longer to import than most files take to load

    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")
    checksum = next((checksum for end, checksum in SHA256.items() if url.endswith(end)), None)
    try:
        return Path(pooch.retrieve(url, checksum, path=folder))
    except ValueError:
        raise OSError(f"{url} does not have the expected SHA-256 sum, so it was discarded") from None
    except OSError as error:
        response = getattr(error, "response", None)
        outcome = "could not be reached" if response is None else f"answered {response.status_code}"
        raise OSError(f"{url} {outcome}") from error
    finally:
        logger.setLevel(level)
