import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pandas as pd
import pytest
from huggingface_hub import try_to_load_from_cache

import kpgen
from kpgen.generation.backend import Sample
from kpgen.generation.generate import estimate
from kpgen.generation.store import Store, key

SAMPLE = Sample('["Lévy\n\u2028 process"]', -2.5, 7, "stop")
PROMPT = key("a prompt")


def test_version_1_opens_as_it_was_written(tmp_path):
    folder = tmp_path / "cache/samples/v1/de71b3eaf469be9db7f1aa9ca50adaf7"
    folder.mkdir(parents=True)
    (folder / "1-a.jsonl").write_text(
        '{"settings": {"model": "m"}, "version": 1}\n'
        '{"prompt": "a98310efb4de5c1d7b7ebf56eab0db88", "sample": 3, "text": "[\\"bees\\"]", '
        '"logprob": -2.5, "tokens": 4, "finish": "stop", "shortened": false, "served": ""}\n'
    )
    assert Store({"model": "m"}).read({PROMPT}) == {(PROMPT, 3): Sample('["bees"]', -2.5, 4, "stop")}


def test_a_file_cut_anywhere_keeps_its_whole_lines_and_takes_more():
    store = Store({})
    with store.writer() as write:
        write(PROMPT, 0, SAMPLE)
        write(PROMPT, 1, SAMPLE)
    [file] = store.folder.iterdir()
    whole = file.read_bytes()
    for size in range(len(whole)):
        file.write_bytes(whole[:size])
        with store.writer() as write:
            write(PROMPT, 2, SAMPLE)
        complete = [*range(whole[:size].count(b'""}')), 2]
        assert store.read({PROMPT}) == {(PROMPT, number): SAMPLE for number in complete}


def test_concurrent_writers_lose_nothing():
    together = Barrier(4)

    def fill(start):
        with Store({}).writer() as write:
            together.wait()
            for number in range(start, start + 200):
                write(PROMPT, number, SAMPLE)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, [0, 100, 200, 300]))
    assert Store({}).read({PROMPT}) == {(PROMPT, number): SAMPLE for number in range(500)}
    assert Store({"seed": 1}).read({PROMPT}) == Store({}).read({key("another")}) == {}


def test_a_later_read_skips_what_it_has_seen_and_finds_what_others_added():
    store, other = Store({}), key("another")
    with store.writer() as write:
        write(other, 0, SAMPLE)
        write(PROMPT, 0, SAMPLE)
    assert store.read({PROMPT}) == {(PROMPT, 0): SAMPLE}
    [file] = store.folder.iterdir()
    header, first, second = file.read_bytes().splitlines(keepends=True)
    added = second.replace(b'"sample": 0', b'"sample": 1')
    unseen = second.replace(b'"sample": 0', b'"sample": 2')  # in the place of a line that was read before
    file.write_bytes(header + unseen + second + added[:60])
    assert set(store.read({PROMPT})) == {(PROMPT, 0)}
    file.write_bytes(header + first + second + added)
    assert set(store.read({PROMPT, other})) == {(other, 0), (PROMPT, 0), (PROMPT, 1)}


@pytest.mark.parametrize(
    ("whole", "damaged"),
    [
        ('"sample"', '"sampel"'),
        ('"prompt"', '"prompd"'),
        ('"text"', '"test"'),
        ('"sample": 0', '"sample": [0]'),
        ('"stop"', '"stpo"'),
        ("-2.5", '"x"'),
        ('"tokens"', "\0\0"),
    ],
)
def test_a_damaged_line_is_missing_until_it_is_written_again(whole, damaged):
    store = Store({})
    with store.writer() as write:
        write(PROMPT, 0, SAMPLE)
        write(PROMPT, 1, SAMPLE)
    [file] = store.folder.iterdir()
    file.write_text(file.read_text().replace(whole, damaged, 1))
    assert store.read({PROMPT}) == {(PROMPT, 1): SAMPLE}
    with store.writer() as write:
        write(PROMPT, 0, SAMPLE)
    assert store.read({PROMPT}) == {(PROMPT, 0): SAMPLE, (PROMPT, 1): SAMPLE}


def test_a_claim_holds_only_its_prompts_and_ends_with_a_killed_process():
    store = Store({})
    script = """
from kpgen.generation.store import Store
with Store({}).claim(["a", "b"]):
    print(flush=True)
    input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        with store.claim(["b", "c"]) as mine:
            assert mine == {"c"}
        holder.kill()
    with store.claim(["a", "b", "c"]) as mine:
        assert mine == {"a", "b", "c"}
    assert not list(store.folder.rglob("*.txt"))


def test_a_drive_without_locks_still_draws(monkeypatch):
    def refuse(*_, **__):
        raise OSError(37, "No locks available")

    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    with Store({}).claim(["a"]) as mine:
        assert mine == {"a"}


def test_a_store_of_the_first_release_is_found_by_the_same_arguments(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:8080/v1")
    monkeypatch.setattr("kpgen.servers.client.Server.__init__", None)  # no server may be asked
    store = shutil.copytree(Path(__file__).with_name("store-0.1.0"), tmp_path / "store")
    titles, abstracts = ["Tides", "Bees"], ["The sea rises.", "They dance."]
    docs = pd.DataFrame({"id": ["a", "b"], "title": titles, "abstract": abstracts})
    settings = {"model": "small", "prompt": "baseline", "n": 2, "backend": "openai", "store": store}
    samples = kpgen.generate(docs[:1], **settings)
    assert samples["phrases"].tolist() == [["tides", "sea level"], ["Lévy flight"]]
    assert samples[["logprob", "tokens"]].to_numpy().tolist() == [[-1.5, 2], [-1.5, 2]]
    assert estimate(docs, **settings).requests == 1  # the failure that it stored for "b" as a refusal


def test_the_released_samples_of_a_local_model_are_found(shared, tmp_path):
    expected = json.loads((shared / "released/expected.json").read_text())
    store = shutil.copytree(shared / "released/cache/samples", tmp_path / "store")
    docs = pd.DataFrame(expected["documents"])
    if not isinstance(try_to_load_from_cache(expected["generate"]["model"], "tokenizer.json"), str):
        pytest.skip("the model's tokenizer is not downloaded")
    assert estimate(docs, store=store, **expected["generate"]).requests == 0
    assert kpgen.generate(docs, store=store, **expected["generate"])["text"].tolist() == expected["texts"]
