"""The samples table, and its JSON Lines form."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from kpgen.corpus.documents import HASH
from kpgen.evaluation.predictions import identified
from kpgen.generation.backend import Finish, Sample
from kpgen.generation.parser import parse
from kpgen.names import unknown
from kpgen.readers.jsonl import read_jsonl

COLUMNS = ["id", "sample", "text", "logprob", "tokens", "finish", "phrases", "shortened"]
# What other tools call the same endings.
_FINISHES: dict[str, Any] = {name: name for name in get_args(Finish)} | {
    "eos": "stop",
    "end_turn": "stop",
    "max_tokens": "length",
    "content_filter": "refusal",
}


def samples_table(rows: Iterable[tuple[str, int, Sample]]) -> pd.DataFrame:
    """One row for each (document id, sample number, sample), with the phrases that its text holds."""
    return _table((id_, number, sample, _phrases(sample)) for id_, number, sample in rows)


def load_samples(path: str | Path) -> pd.DataFrame:
    """Anyone's stored samples, from JSON Lines with one sample on each line.

    A line has an `id`, and a list (`phrases` or `keyphrases`), which is taken as it is, or else a model's
    reply (`text`), which is parsed. `sample`, `logprob`, `tokens` and `finish` are optional.
    """
    rows, tied, temperatures = [], [], []
    numbers: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for position, record in enumerate(read_jsonl(path), 1):
        try:
            id_, fields = identified(record)
            if not id_:
                raise ValueError(f"it needs an `id` that is text or a number, not {fields.get('id')!r:.60}.")
            number, sample, phrases = _row(fields)
            tied.append(str(fields.get(HASH) or ""))
            taken = numbers[id_, tied[-1]]
            number = len(taken) if number is None else number
            if number in taken:
                raise ValueError(f"document {id_!r} has sample {number} twice. Give each its own number.")
        except ValueError as error:
            raise ValueError(f"record {position} of {path}: {error}") from None
        taken.add(number)
        temperatures.append(fields.get("temperature"))
        rows.append((id_, number, sample, phrases))
    if not rows:
        raise ValueError(f"{path} holds no samples.")
    table = _table(rows)
    if all(type(value) in (int, float) for value in temperatures):
        table["temperature"] = pd.Series(temperatures, dtype=float)
    return table.assign(**{HASH: tied}) if any(tied) else table


def save_samples(samples: pd.DataFrame, path: str | Path) -> None:
    """Write a samples table for `load_samples`, gzipped if the name ends in `.gz`."""
    columns = [column for column in (*COLUMNS, "temperature", HASH) if column in samples]
    samples[columns].to_json(path, orient="records", lines=True, force_ascii=False, double_precision=15)


def _table(rows: Iterable[tuple[str, int, Sample, list[str]]]) -> pd.DataFrame:
    records = [
        (i, n, s.text, s.logprob, s.tokens, s.finish, phrases, s.shortened) for i, n, s, phrases in rows
    ]
    table = pd.DataFrame(records, columns=COLUMNS)
    tokens = float if table["tokens"].isna().any() else int
    return table.astype({"id": str, "sample": int, "logprob": float, "tokens": tokens, "shortened": bool})


def _phrases(sample: Sample) -> list[str]:
    if sample.finish == "refusal":
        return []
    return parse(sample.text, cut_off=sample.finish in ("length", "loop"))


def _row(record: dict[str, Any]) -> tuple[int | None, Sample, list[str]]:
    text = record.get("text")
    phrases = record["phrases"] if record.get("phrases") is not None else record.get("keyphrases")
    if phrases is not None and not (isinstance(phrases, list) and all(type(p) is str for p in phrases)):
        raise ValueError('its phrases must be a list of strings, like ["a", "b"]. Put a raw reply in `text`.')
    if not isinstance(text, str):
        if phrases is None:  # a failed request, perhaps, which must not be scored as an empty answer
            raise ValueError("it needs a reply in `text`, or a list in `phrases` or `keyphrases`.")
        text = json.dumps(phrases, ensure_ascii=False)
    logprob = record.get("logprob")
    if logprob is not None and (type(logprob) not in (int, float) or logprob > 0):
        raise ValueError(f"`logprob` must be the sum of the tokens' log-probabilities, not {logprob!r:.60}.")
    finish = str(record.get("finish") or "stop").lower()
    if finish not in _FINISHES:
        raise unknown("finish", finish, get_args(Finish))
    shortened = record.get("shortened") is True
    sample = Sample(text, logprob, _count(record, "tokens"), _FINISHES[finish], shortened)
    return _count(record, "sample"), sample, _phrases(sample) if phrases is None else phrases


def _count(record: dict[str, Any], name: str) -> int | None:
    value = record.get(name)
    if value is None or value != value:  # Python's json writes a missing number as NaN
        return None
    if type(value) not in (int, float) or not 0 <= value < 2**63 or value % 1:
        raise ValueError(f"`{name}` must be a whole number from 0 up, not {value!r:.60}.")
    return int(value)
