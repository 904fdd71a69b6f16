import pickle

import pytest

from kpgen.styles import SHIPPED
from kpgen.styles import style as module
from kpgen.styles.style import load_style, shipped_path


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_style_is_small_and_survives_saving(name, tmp_path):
    assert shipped_path(name).stat().st_size < 4e6
    load_style(name).save(tmp_path / "copy.style")
    assert (tmp_path / "copy.style").read_bytes() == shipped_path(name).read_bytes()
    assert load_style(tmp_path / "copy.style").fingerprint == load_style(name.upper()).fingerprint


def test_other_and_damaged_files_are_refused(tmp_path):
    whole = shipped_path("reader").read_bytes()
    for content in (b"", pickle.dumps({}), whole[:-9], whole[:-1] + bytes([whole[-1] ^ 1])):
        (tmp_path / "x.style").write_bytes(content)
        with pytest.raises(ValueError, match="not a style that kpgen saved, or it is damaged"):
            load_style(tmp_path / "x.style")


def test_a_later_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    style = load_style("reader")
    with monkeypatch.context() as later:
        later.setattr(module, "FORMAT", 2)
        style.save(tmp_path / "x.style")
    with pytest.raises(ValueError, match=r"format 2.*Upgrade"):
        load_style(tmp_path / "x.style")


def test_unknown_names_and_missing_files():
    with pytest.raises(ValueError, match="Did you mean 'author'"):
        load_style("autor")
    with pytest.raises(FileNotFoundError, match="no style file"):
        load_style("ours.style")
