import pickle
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal

import kpgen
from kpgen.engine import local_model

TEXTS = ["Bees visit flowers.", " ", "Tides move sand.", "Bees visit flowers."]
SETTINGS = {"n": 2, "max_tokens": 4, "progress": False}


def test_the_same_call_again_imports_neither_torch_nor_transformers(llama):
    drawn = kpgen.generate(TEXTS, llama, **SETTINGS)
    code = f"""import kpgen, pickle, sys
samples = kpgen.generate({TEXTS!r}, {str(llama)!r}, **{SETTINGS!r})
assert not {{"torch", "transformers"}} & set(sys.modules)
pickle.dump(samples, sys.stdout.buffer)"""
    again = pickle.loads(
        subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, check=True).stdout
    )
    assert_frame_equal(again, drawn)
    assert again.attrs == drawn.attrs | {"usage": dict.fromkeys(drawn.attrs["usage"], 0)}


@pytest.mark.parametrize(
    "change", [{"n": 3}, {"seed": 1}, {"prompt": "baseline"}, {"system": "Be brief."}, {"dtype": "bfloat16"}]
)
def test_another_call_is_never_answered_with_the_last_ones_samples(llama, change):
    kpgen.generate(TEXTS, llama, **SETTINGS)
    assert kpgen.generate(TEXTS, llama, **SETTINGS | change).attrs["usage"]["requests"] == 2


def test_what_is_missing_is_drawn_at_the_precision_of_the_hardware_at_hand(llama, monkeypatch):
    kpgen.generate(TEXTS, llama, **SETTINGS)
    monkeypatch.setattr(local_model, "choose_dtype", lambda *_: local_model.torch.bfloat16)
    assert kpgen.generate(TEXTS, llama, **SETTINGS | {"n": 3}).attrs["model"]["dtype"] == "bfloat16"


def test_a_damaged_note_costs_nothing(llama, tmp_path):
    drawn = kpgen.generate(TEXTS, llama, **SETTINGS)
    notes = list((tmp_path / "cache/samples/notes").rglob("*.json"))
    assert len(notes) == 2
    for note in notes:
        note.write_bytes(note.read_bytes()[:9])
        again = kpgen.generate(TEXTS, llama, **SETTINGS)
        assert again.equals(drawn) and again.attrs["usage"]["requests"] == 0


def test_a_model_that_is_replaced_during_a_draw_gets_its_own_samples(tiny_model, monkeypatch):
    folder, draw = tiny_model(), local_model.LocalBackend.draw

    def draw_and_retrain(*arguments):
        yield from draw(*arguments)
        tiny_model(seed=1, folder=folder)

    with monkeypatch.context() as patched:
        patched.setattr(local_model.LocalBackend, "draw", draw_and_retrain)
        kpgen.generate(TEXTS, folder, **SETTINGS)
    assert kpgen.generate(TEXTS, folder, **SETTINGS).attrs["usage"]["requests"] == 2
