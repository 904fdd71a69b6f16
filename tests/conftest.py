from pathlib import Path

import pytest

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
