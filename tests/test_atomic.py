import errno
import os
import subprocess
import sys

import pytest

from kpgen.atomic import check_outputs, replacing


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(OSError, match=r"cannot write .*out\.csv: No space"), replacing(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "out.csv").touch(0o600)
    with replacing(tmp_path / "out.csv") as partial:
        partial.write_text("new")
    assert ((tmp_path / "out.csv").read_text(), (tmp_path / "out.csv").stat().st_mode & 0o777) == (
        "new",
        0o600,
    )


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").hardlink_to(tmp_path / "in.csv")
    with pytest.raises(ValueError, match="is an input"):
        check_outputs([tmp_path / "link.csv"], [tmp_path / "in.csv"])


@pytest.mark.parametrize(("name", "message"), [(".", "a folder or a device"), ("new/out.csv", "no folder")])
def test_what_cannot_be_a_file_is_refused(tmp_path, name, message):
    with pytest.raises(OSError, match=message):
        check_outputs([tmp_path / name], [])


def test_two_writers_of_one_file_each_leave_their_own_text(tmp_path):
    path = tmp_path / "out.csv"
    with replacing(path) as slow:
        slow.write_text("slow")
        with replacing(path) as quick:
            quick.write_text("quick")
        assert path.read_text() == "quick"
    assert path.read_text() == "slow"


def test_the_next_writer_clears_what_a_killed_one_left(tmp_path):
    path = tmp_path / "out[1].csv"
    script = "import os, sys, kpgen.atomic\nwith kpgen.atomic.replacing(sys.argv[1]): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(path):
        pass
    assert list(tmp_path.iterdir()) == [path]
