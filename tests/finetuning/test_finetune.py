import gzip
import json
import logging
import os
import random

import numpy as np
import pandas as pd
import pytest
import torch
from filelock import FileLock
from pytest import approx
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

import kpgen
from kpgen import cli
from kpgen.engine import fallback
from kpgen.finetuning import finetune, training

TOPICS = {"Bees": "hives", "Tides": "sand", "Graphs": "search", "Stars": "light"}


@pytest.fixture
def records():
    abstracts = [f"On {word}." for word in TOPICS.values()]
    keyphrases = [[word, title.lower()] for title, word in TOPICS.items()]
    return pd.DataFrame({"title": list(TOPICS), "abstract": abstracts, "keyphrases": keyphrases})


def weights(folder):
    return torch.cat([tensor.ravel() for tensor in load_file(folder / "model.safetensors").values()])


def record(folder):
    return json.loads((folder / "finetuning.json").read_text())


def test_a_causal_model_learns_its_lists_and_runs_on_the_sampler(records, llama, tmp_path, monkeypatch):
    monkeypatch.delattr(fallback, "sample")
    out = kpgen.finetune(records[:2], llama, tmp_path / "out", epochs=60, learning_rate=0.02, layers=1)
    replies = kpgen.generate(records[:2], out, temperature=0, max_tokens=30)
    assert replies["phrases"].tolist() == [["bees", "hives"], ["tides", "sand"]]
    assert json.loads((out / "config.json").read_text())["use_cache"]
    assert not (out / "checkpoints").exists()


def test_an_encoder_decoder_is_trained_and_scored(records, llama, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(llama)
    tokenizer.save_pretrained(base := tmp_path / "t5")
    shape = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = AutoConfig.for_model("t5", vocab_size=len(tokenizer), decoder_start_token_id=3, **shape)
    AutoModelForSeq2SeqLM.from_config(config).save_pretrained(base)
    out = kpgen.finetune(records, base, tmp_path / "out", validation=1, epochs=8, learning_rate=0.02)

    def loss(folder):
        batch = tokenizer("Bees. On hives.", text_target="bees; hives", return_tensors="pt")
        return AutoModelForSeq2SeqLM.from_pretrained(folder)(batch.input_ids, labels=batch.labels).loss

    assert loss(out) < loss(base)
    assert (record(out)["trained_on"], len(record(out)["held_out"])) == (3, 1)
    assert "present/f1@m" in record(out)["scores"]


def test_trimmed_logits_and_padding_leave_the_loss_as_it_is(llama):
    model, draw = AutoModelForCausalLM.from_pretrained(llama), np.random.default_rng(0)
    sizes = [(9, 3), (4, 5), (6, 2)]
    examples = [training.example(*(draw.integers(5, 300, k) for k in size), causal=True) for size in sizes]
    alone = [model(**training.batch_of([one], trims=False)).loss.item() for one in examples]
    together = model(**training.batch_of(examples, trims=True))
    assert together.loss.item() == approx(np.average(alone, weights=[3, 5, 2]), rel=1e-5)
    assert together.logits.shape[1] == 12 - 3


def test_an_interrupted_run_ends_with_the_same_weights(records, llama, tmp_path, monkeypatch):
    options = {"epochs": 3, "batch_size": 2}
    whole = kpgen.finetune(records, llama, tmp_path / "whole", **options)
    batches, collate = [], training.batch_of

    def interrupted(*given, **more):
        batches.append(None)
        if len(batches) == 9:
            raise KeyboardInterrupt
        return collate(*given, **more)

    monkeypatch.setattr(training, "batch_of", interrupted)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        kpgen.finetune(records, llama, out := tmp_path / "out", **options)
    assert not (out / "config.json").exists()
    (out / "checkpoints" / "checkpoint-4" / "trainer_state.json").write_text("{")  # cut off while saving
    with pytest.raises(FileExistsError, match="differs in epochs"):
        kpgen.finetune(records, llama, out, batch_size=2)
    kpgen.finetune(records, llama, out, **options)
    assert len(batches) - 9 == 6
    assert weights(out).equal(weights(whole)) and not weights(out).equal(weights(llama))

    monkeypatch.delattr(training, "train")
    assert kpgen.finetune(records, llama, out, **options) == out


def test_other_folders_are_never_written_to(records, llama, write, tmp_path):
    notes = write("notes/mine.txt", "mine")
    for out in (notes, notes.parent, llama):
        with pytest.raises(FileExistsError):
            kpgen.finetune(records, llama, out)
    assert list(notes.parent.iterdir()) == [notes]
    with FileLock(tmp_path / "busy" / ".lock"), pytest.raises(OSError, match="another run"):
        kpgen.finetune(records, llama, tmp_path / "busy")


def test_a_run_that_diverges_says_so_and_leaves_its_folder_free(records, llama, tmp_path):
    with pytest.raises(ValueError, match="Lower learning_rate"):
        kpgen.finetune(records, llama, tmp_path / "out", learning_rate=1e30, epochs=5)
    assert (kpgen.finetune(records, llama, tmp_path / "out") / "config.json").exists()


def test_the_process_is_left_alone(records, llama, capfd):
    def state():
        generators = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        levels = [logging.getLogger(name).level for name in ("", "transformers")]
        return generators, levels, dict(os.environ), dict(training.PartialState._shared_state)

    before = state()
    out = kpgen.finetune(records, llama, validation=1, progress=False)
    assert state() == before and capfd.readouterr() == ("", "")
    assert out.is_relative_to(os.environ["KPGEN_CACHE"])


def test_no_text_is_both_trained_on_and_held_out(records):
    docs = kpgen.load(pd.concat([records, records.assign(title=records["title"].str.upper())]))
    for validation in (2, docs[:2]):
        with pytest.warns(UserWarning, match="repeats another"):
            trained, held_out = finetune._split(docs, validation, seed=0)
        assert sorted([*trained["title"], *held_out["title"]]) == sorted(TOPICS)


def test_a_benchmarks_test_split_is_trained_on_only_by_request(records, write, monkeypatch):
    for name, part in {"a.train": records[:3], "a.test": records[3:], "b.test": records}.items():
        path = write(
            f"data/{name}.jsonl.gz", gzip.compress(part.to_json(orient="records", lines=True).encode())
        )
    monkeypatch.setenv("KPGEN_DATA", str(path.parent))
    assert finetune._documents("a")["title"].tolist() == ["Bees", "Tides", "Graphs"]
    with pytest.raises(ValueError, match="only a test split"):
        kpgen.finetune("b")
    with pytest.warns(UserWarning, match="test split of a"):
        finetune._documents(kpgen.load("a"))


def test_present_phrases_come_in_the_order_of_the_text_and_absent_ones_last():
    phrases = ["coasts", "sand\ndunes", "Tide", "tides"]
    assert finetune.in_teaching_order(phrases, "Tides move sand dunes.") == ["Tide", "sand dunes", "coasts"]


@pytest.mark.parametrize(
    "bad",
    [{"epochs": 0}, {"learning_rate": 0}, {"layers": 2}, {"validation": 4}, {"validation": 0.1}],
    ids=str,
)
def test_bad_settings_are_refused_before_a_model_is_looked_for(records, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        kpgen.finetune(records, "no/such-model", **bad)


def test_the_command_counts_records_without_keywords_and_prints_the_score(llama, write, tmp_path, capsys):
    rows = "".join(f"{title},On {word}.,{word}\n" for title, word in TOPICS.items())
    export = write("export.csv", f"Title,Abstract,Author Keywords\n{rows}Dunes,On wind.,\n")
    out = tmp_path / "our model"
    assert (
        cli.main(["finetune", str(export), "--model", str(llama), "-o", str(out), "--validation", "1"]) == 0
    )
    printed = capsys.readouterr()
    assert "Left out 1 of 5 records" in printed.err
    assert "on 3 documents" in printed.out and "present F1@M" in printed.out
