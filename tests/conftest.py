import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis

import kpgen

# How long an example takes depends on what else the machine is doing.
hypothesis.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
hypothesis.load_profile("untimed")

SHARED = Path(__file__).resolve().parents[2] / "shared"
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|eot_id|>", "<|end|>"]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test reads or writes the user's cache or data."""
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("KPGEN_DATA", raising=False)


@pytest.fixture
def shared(monkeypatch):
    """The folder of benchmarks and reference cases beside the checkout, which may not be redistributed."""
    if not SHARED.is_dir():
        pytest.skip("no shared folder beside the checkout")
    monkeypatch.setenv("KPGEN_DATA", str(SHARED / "data"))
    return SHARED


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Makes the folder of a random model of any architecture, with a small byte-level tokenizer."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    from kpgen.generation.prompts import PROMPTS, SYSTEM

    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator([SYSTEM, *PROMPTS.values()], 420, special_tokens=SPECIAL, show_progress=False)

    def make(architecture="llama", template=CHATML, seed=0, folder=None, **settings):
        folder = folder or tmp_path_factory.mktemp(architecture)
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, eos_token=SPECIAL[0])
        tokenizer.chat_template = template
        tokenizer.save_pretrained(folder)
        shape = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
        tokens = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": None}
        usual = {"num_key_value_heads": 2, "max_position_embeddings": 2048, "initializer_range": 0.3}
        torch.manual_seed(seed)
        config = AutoConfig.for_model(architecture, **{**shape, **tokens, **usual, **settings})
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def llama(tiny_model):
    return tiny_model()


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, or a workbook's rows by sheet name, and give the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
                for title, rows in content.items():
                    sheet = book.add_worksheet(title)
                    for at, row in enumerate(rows):
                        sheet.write_row(at, 0, row)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """The id, title, abstract and gold of each document in such a file."""

    def read(name, content, **columns):
        docs = kpgen.load(write(name, content), **columns)
        return docs[["id", "title", "abstract", "keyphrases"]].values.tolist()

    return read


@pytest.fixture
def pdflatex(tmp_path):
    """Compile a document body with the given packages, and return the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def compile_body(body, packages="booktabs,graphicx,xcolor"):
        preamble = f"\\documentclass{{article}}\\usepackage{{{packages}}}"
        source = f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}"
        (tmp_path / "page.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
        return done.stdout

    return compile_body


@pytest.fixture
def docs():
    """Prompts of very different lengths: the longest is read in several chunks."""
    abstracts = ["Bees.", "Graphs are coloured by local search. " * 9, "", "Tides move sand along the coast."]
    titles = ["Pollination", "Graph colouring", "A title alone", "Dunes"]
    return pd.DataFrame({"id": list("abcd"), "title": titles, "abstract": abstracts})
