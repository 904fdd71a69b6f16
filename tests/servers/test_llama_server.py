"""The back end against a real llama.cpp server, which runs a tiny model written here."""

import http.client
import math
import shutil
import socket
import subprocess
import time
from contextlib import closing, suppress

import gguf
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH")

SLOTS, CONTEXT, WIDTH = 4, 2048, 32
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
WORDS = [f"w{i}." for i in range(200)]


def write_model(path):
    """A model that ignores its prompt and draws evenly from WORDS, so every log-probability is known."""
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *WORDS]
    kind = gguf.TokenType
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(CONTEXT)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-9)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [kind.UNKNOWN, *[kind.CONTROL] * 2, *[kind.BYTE] * 256, *[kind.NORMAL] * len(WORDS)]
    )
    writer.add_chat_template(TEMPLATE)
    output = np.zeros((len(tokens), WIDTH), np.float32)
    output[-len(WORDS) :] = 1
    writer.add_tensor("output.weight", output)
    writer.add_tensor("token_embd.weight", np.ones_like(output))
    for name in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]:
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    write_model(folder / "small.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = (
        f"llama-server -m small.gguf --host 127.0.0.1 --port {port} -t 1 -np {SLOTS} -c {SLOTS * CONTEXT}"
    )
    log = folder / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(command.split(), cwd=folder, stdout=file, stderr=file) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield port
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def address(port, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")


@pytest.mark.parametrize("n", [1, SLOTS, 10])
def test_samples_differ_and_carry_raw_log_probabilities(generate, n):
    samples = generate(2, n=n, max_tokens=8)
    assert samples["text"].nunique() == 2 * n
    assert samples["text"].str.fullmatch(r'\["(w\d+\.){8}').all()
    assert set(samples["finish"]) == {"length"} and set(samples["tokens"]) == {8}
    assert samples["logprob"].tolist() == pytest.approx([8 * math.log(1 / 200)] * 2 * n, abs=0.01)
    assert samples.attrs["usage"]["completion_tokens"] == 2 * n * 8


def test_the_servers_top_k_of_40_is_off(generate):
    text = "".join(generate(n=SLOTS, max_tokens=100)["text"])
    assert sum(word in text for word in WORDS) > 100  # 400 even draws from 200 words find about 173


def test_later_samples_do_not_repeat_earlier_ones(generate):
    generate(n=2, max_tokens=8)
    assert generate(n=4, max_tokens=8)["text"].nunique() == 4


def test_an_over_long_document_is_shortened(generate):
    samples = generate(n=2, max_tokens=8, abstract="sea " * CONTEXT)
    assert samples["shortened"].all() and set(samples["tokens"]) == {8}


def test_the_weights_are_known_from_the_list_of_models(generate, tmp_path):
    generate(n=1, max_tokens=8)
    [file] = tmp_path.rglob("*.jsonl")
    assert '"weights": "' in file.read_text()
    assert generate(n=1, max_tokens=8).attrs["usage"]["requests"] == 0
