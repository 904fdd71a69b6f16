import json
import lzma
import pickle
from pathlib import Path

import pytest

import kpgen
from kpgen.styles import SHIPPED
from kpgen.styles import style as module
from kpgen.styles.ranking import rank
from kpgen.styles.style import load_style, shipped_path
from kpgen.text.presence import phrase_key


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_style_is_small_and_survives_saving(name, tmp_path):
    assert shipped_path(name).stat().st_size < 7e6
    load_style(name).save(tmp_path / "copy.style")
    assert (tmp_path / "copy.style").read_bytes() == shipped_path(name).read_bytes()
    assert load_style(tmp_path / "copy.style").fingerprint == load_style(name.upper()).fingerprint


def test_a_style_of_format_1_gives_the_probabilities_that_it_gave(tmp_path):
    """kpgen 0.1.0 wrote both files. The style is a thinned one, so that it is small."""
    folder = Path(__file__).with_name("format1")
    (tmp_path / "old.style").write_bytes(lzma.decompress((folder / "small.style.xz").read_bytes()))
    load_style(tmp_path / "old.style").save(tmp_path / "again.style")
    for name in ("old.style", "again.style"):
        rankings = rank(kpgen.load("sample").head(3), load_style(tmp_path / name), fragments=True)
        for ranking, expected in zip(
            rankings, json.loads((folder / "expected.json").read_text()), strict=True
        ):
            found = dict(zip(map(phrase_key, ranking.phrases), ranking.probabilities, strict=True))
            assert {phrase: found[phrase_key(phrase)] for phrase in expected} == pytest.approx(
                expected, abs=0.005
            )


def test_other_and_damaged_files_are_refused(tmp_path):
    whole = shipped_path("reader").read_bytes()
    for content in (b"", pickle.dumps({}), whole[:-9], whole[:-1] + bytes([whole[-1] ^ 1])):
        (tmp_path / "x.style").write_bytes(content)
        with pytest.raises(ValueError, match="not a style that kpgen saved, or it is damaged"):
            load_style(tmp_path / "x.style")


def test_a_later_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    style = load_style("reader")
    with monkeypatch.context() as later:
        later.setattr(module, "FORMAT", 3)
        style.save(tmp_path / "x.style")
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        load_style(tmp_path / "x.style")


def test_unknown_names_and_missing_files():
    with pytest.raises(ValueError, match="Did you mean 'author'"):
        load_style("autor")
    with pytest.raises(FileNotFoundError, match="no style file"):
        load_style("ours.style")
