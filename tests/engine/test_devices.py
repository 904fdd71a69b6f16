"""A GPU that is missing, broken, small or full. The last tests need a real one."""

import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import pandas as pd
import pytest
import torch

import kpgen
from kpgen.engine import checkpoint, devices, local_model
from kpgen.engine.devices import CPU, choose_device

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
SETTINGS = {"n": 3, "max_tokens": 6}


@pytest.fixture(autouse=True)
def nothing_said_yet():
    devices._say_once.cache_clear()


@pytest.fixture
def pretend_gpu(monkeypatch):
    """One that computes nothing, until `_fault` is replaced too."""
    ones = torch.ones

    def no_kernels(*args, **options):
        if torch.device(options.get("device") or "cpu").type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore.")
        return ones(*args, **options)

    monkeypatch.setattr(torch, "ones", no_kernels)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: None)


@pytest.fixture
def on_cpu(llama, docs, monkeypatch, tmp_path):
    """The texts that the CPU draws, in another store."""
    with monkeypatch.context() as patch:
        patch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
        return kpgen.generate(docs, llama, device="cpu", **SETTINGS)["text"].tolist()


def test_the_cpu_is_chosen_without_asking_cuda(monkeypatch):
    monkeypatch.setattr(torch, "cuda", None)
    assert choose_device("cpu") == CPU


@pytest.mark.parametrize(("fault", "said"), [("kernels", "no kernel image"), ("size", "for weights that")])
def test_a_gpu_that_cannot_run_the_model_gives_way(
    on_cpu, pretend_gpu, llama, docs, fault, said, monkeypatch, caplog
):
    if fault == "size":
        monkeypatch.setattr(devices, "_fault", lambda _: "")
        monkeypatch.setattr(devices, "_allowance", lambda _: 1000)
    for _ in range(2):
        assert kpgen.generate(docs, llama, **SETTINGS)["text"].tolist() == on_cpu
    [line] = caplog.messages
    assert said in line and "uses the CPU" in line and "\n" not in line
    with pytest.raises(ValueError, match=f"{said}.*device='cpu'"):
        kpgen.generate(docs, llama, device="cuda")


def test_a_gpu_that_others_fill_gives_way(on_cpu, pretend_gpu, llama, docs, monkeypatch, caplog):
    def load(found, device, *args):
        if device != CPU:
            raise torch.OutOfMemoryError
        return checkpoint.load(found, device, *args)

    monkeypatch.setattr(devices, "_fault", lambda _: "")
    monkeypatch.setattr(devices, "_allowance", lambda _: 10**9)
    monkeypatch.setattr(local_model, "load", load)
    with pytest.raises(OSError, match="cuda has too little free memory"):
        kpgen.generate(docs, llama, device="cuda", **SETTINGS)
    assert kpgen.generate(docs, llama, **SETTINGS)["text"].tolist() == on_cpu
    assert ["the CPU goes on" in line for line in caplog.messages] == [True]


def test_mps_goes_through_transformers(on_cpu, llama, docs, monkeypatch, caplog):
    """With the weights left on the CPU."""
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(local_model, "load", lambda found, _, *args: checkpoint.load(found, CPU, *args))
    monkeypatch.setattr(local_model.sampler, "sample", Mock(side_effect=AssertionError))
    assert kpgen.generate(docs, llama, device="mps", **SETTINGS)["text"].tolist() == on_cpu
    assert "mps, which is untested" in caplog.text


@pytest.fixture
def cap():
    """Lets this process have so many megabytes of the GPU more than it holds."""

    def limit(megabytes):
        torch.cuda.empty_cache()
        total = torch.cuda.get_device_properties().total_memory
        devices.limit_gpu((torch.cuda.memory_reserved() + megabytes * 1e6) / total)

    checkpoint.unload()
    yield limit
    devices.limit_gpu(1)


@pytest.fixture(scope="module")
def wide(tiny_model):
    """Weights of 140 MB, 16 kB a slot, and 0.8 MB a token in each feed-forward layer."""
    shape = {"hidden_size": 64, "head_dim": 256, "num_key_value_heads": 4, "intermediate_size": 80_000}
    return tiny_model(**shape, initializer_range=0.03)


@needs_gpu
@pytest.mark.parametrize(
    ("served", "search", "megabytes", "said"),
    [
        (True, "sample", 400, "smaller batches"),
        (True, "beam", 400, "smaller batches"),
        (False, "sample", 600, "smaller batches"),
        (False, "beam", 100, "the CPU goes on"),
    ],
)
def test_a_capped_gpu_draws_the_same(
    wide, cap, served, search, megabytes, said, monkeypatch, tmp_path, caplog
):
    monkeypatch.setattr(checkpoint, "SERVED", checkpoint.SERVED if served else set())
    docs = pd.DataFrame({"abstract": [f"{i} tides move sand. " * 8 for i in range(12 if served else 2)]})
    draw = partial(kpgen.generate, docs, wide, n=4, max_tokens=8, search=search)
    free = draw()
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    cap(megabytes)
    capped = draw()
    assert caplog.text.count(said) == 1
    assert ("the CPU goes on" in caplog.text) == (said == "the CPU goes on")
    assert capped["text"].tolist() == free["text"].tolist()
    assert capped["logprob"].tolist() == pytest.approx(free["logprob"].tolist(), abs=5e-3)


@needs_gpu
def test_a_share_too_small_for_the_weights_gives_way(wide, cap, docs, caplog):
    cap(30)
    assert len(kpgen.generate(docs[:1], wide, n=1, max_tokens=2)) == 1
    assert "CPU" in caplog.text


@needs_gpu
def test_a_gpu_gets_its_memory_back(wide, docs):
    kpgen.generate(docs[:1], wide, n=1, max_tokens=2)
    held = torch.cuda.memory_allocated(), torch.cuda.memory_reserved()
    kpgen.generate(docs, wide, max_tokens=30)
    assert torch.cuda.memory_allocated() == held[0]
    assert torch.cuda.memory_reserved() < held[1] + 5e7


@needs_gpu
def test_a_run_on_the_cpu_does_not_start_cuda(llama):
    run = f"kpgen.generate(['Bees'], {str(llama)!r}, max_tokens=2, device='cpu')"
    script = f"import kpgen, torch; {run}; assert not torch.cuda.is_initialized()"
    subprocess.run([sys.executable, "-c", script], check=True)
