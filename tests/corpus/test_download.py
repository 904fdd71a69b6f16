"""Downloads, from a loopback server that holds small files laid out as the real ones are."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import kpgen
from kpgen import paths
from kpgen.corpus import benchmarks


@pytest.fixture
def host(monkeypatch):
    """Files to serve, by the end of their address. `publish` also records their true sums."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            body = next((body for end, body in server.files.items() if self.path.endswith(end)), None)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"") + server.missing_bytes))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    def publish(files):
        for end, content in files.items():
            server.files[end] = content.encode() if isinstance(content, str) else content
            if end in benchmarks.SHA256:
                monkeypatch.setitem(benchmarks.SHA256, end, hashlib.sha256(server.files[end]).hexdigest())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.missing_bytes, server.publish = {}, [], 0, publish
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(benchmarks, "GITHUB", address)
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def rows(name, split="test"):
    return kpgen.load(name, split)[["id", "title", "abstract", "keyphrases"]].values.tolist()


RECORD = {"id": 4, "title": "T", "abstract": "Two\n words", "keyphrases": ["k"], "prmu": ["U"]}
KP20K = "/kp20k/resolve/main/test.json"


def test_inspec(host):
    inner = zipped(
        {
            "10.abstr": "Ten\r\nBody.\r\n",
            "10.uncontr": "x",
            "9.abstr": "A wrapped\r\n\ttitle\r\nThe\r\n\tabstract.\r\n",
            "9.uncontr": "one; two\r\n\twords\r\n",
            "9.contr": "thesaurus term",
        }
    )
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("Hulth2003/Training.zip")
        member.size = len(inner)
        archive.addfile(member, io.BytesIO(inner))
    host.publish({"/Hulth2003.tar.gz": buffer.getvalue()})
    assert rows("inspec", "train") == [
        ["9", "A wrapped title", "The abstract.", ["one", "two words"]],
        ["10", "Ten", "Body.", ["x"]],
    ]


@pytest.mark.parametrize(("split", "end"), [("test", "stem.json"), ("train", "json")])
def test_semeval2010(host, split, end):
    gold = {
        "combined": {"C-10": [["x"]], "C-9": [["a of b", "b a"], ["c"]]},
        "reader": {"C-10": [["x"]], "C-9": [["a of b", "b a"]]},
        "author": {"C-9": [["c"]]},
    }
    host.publish({f"/{split}.{who}.{end}": json.dumps(phrases) for who, phrases in gold.items()})
    host.publish({"/C-9.txt": "Title\nOne.\nTwo.\n", "/C-10.txt": "T\nA"})
    assert kpgen.load("semeval2010", split).iloc[0].to_dict() == {
        "id": "C-9",
        "title": "Title",
        "abstract": "One. Two.",
        "keyphrases": ["a of b", "c"],
        "reader_keyphrases": ["a of b"],
        "author_keyphrases": ["c"],
        "alternatives": {"a of b": ["b a"]},
        "stemmed": split == "test",
        "source_id": "C-9",
        "as_is": True,
    }


def test_krapivin(host):
    tokenized = {"src": ["ieee <digit> . <digit> nets . one . two ."] * 400, "targets": [["k"]] * 400}
    host.publish(
        {
            "/krapivin_test.src": lines(*({"title": f"T{i}", "abstract": "A"} for i in range(460))),
            "/krapivin_test.tgt": lines(*({"keywords": [f"k{i}"]} for i in range(460))),
            "/test.author.json": json.dumps({f"{i:04}": [] for i in reversed(range(2304))}),
            "/krapivin_llama3_kpp_test.json": json.dumps(tokenized),
        }
    )
    assert len(rows("krapivin")) == 400
    assert rows("krapivin", "validation") == [[f"0{i}", f"T{i}", "A", [f"k{i}"]] for i in range(400, 460)]
    assert rows("krapivin-tokenized")[2] == ["0002", "ieee <digit> . <digit> nets .", "one . two .", ["k"]]


def test_semeval2017(host):
    files = {"__MACOSX/SemEval2017/keys/._S000.key": "", "SemEval2017/language.txt": "English"}
    for number in reversed(range(201)):
        files[f"SemEval2017/docsutf8/S{number:03}.txt"] = "Caf\u00e9\u00a0text\n"
        files[f"SemEval2017/keys/S{number:03}.key"] = "a; b\nc\n"
    host.publish({"/SemEval2017.zip": zipped(files)})
    assert len(rows("semeval2017")) == 200
    assert rows("semeval2017", "validation") == [["S200", "", "Café text", ["a; b", "c"]]]


@pytest.mark.parametrize(
    ("name", "split", "file"),
    [
        ("kp20k", "test", "test.json"),
        ("kptimes", "validation", "dev.jsonl"),
        ("kpbiomed", "test", "test.jsonl"),
    ],
)
def test_a_split_is_downloaded_once(host, name, split, file):
    host.publish({f"/{name}/resolve/main/{file}": lines(RECORD)})
    assert rows(name, split) == [["4", "T", "Two words", ["k"]]]
    assert ("genre" in kpgen.load(name, split)) == (name == "kptimes")
    assert host.requests == [f"/datasets/taln-ls2n/{name}/resolve/main/{file}"]


def test_pubmed_has_the_full_text(host):
    host.publish({"/test.jsonl": lines({"id": "p", "title": "T", "text": "Whole paper", "keyphrases": []})})
    assert rows("pubmed") == [["p", "T", "Whole paper", []]]


@pytest.mark.parametrize(
    ("body", "true_sum", "missing_bytes", "cause"),
    [
        (None, False, 0, "answered 404"),
        (lines(RECORD), False, 0, "SHA-256"),
        (lines(RECORD), True, 9, "could not be"),
        ("<html>Sign in</html>", True, 0, "not JSON"),
        (lines(RECORD, {"id": 5}), True, 0, "no 'title'"),
        ("", True, 0, "no documents"),
    ],
    ids=range(6),
)
def test_a_failed_download_leaves_nothing_behind(host, body, true_sum, missing_bytes, cause):
    host.missing_bytes = missing_bytes
    if true_sum:
        host.publish({KP20K: body})
    else:
        host.files[KP20K] = body and body.encode()
    with pytest.raises(OSError, match=rf"{cause}.*kp20k\.test\.jsonl\.gz in a folder that KPGEN_DATA names"):
        kpgen.load("kp20k")
    assert list((paths.cache() / "benchmarks").iterdir()) == []

    host.missing_bytes = 0
    host.publish({KP20K: lines(RECORD)})
    assert len(rows("kp20k")) == 1
