from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from kpgen.generation.backend import Sample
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
