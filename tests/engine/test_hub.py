import os

from kpgen.engine.hub import fingerprint


def test_other_weights_of_the_same_size_and_time_are_told_apart(tmp_path):
    def stamped(byte, size, time):
        (tmp_path / "model.safetensors").write_bytes(bytes(size // 2) + byte * (size // 2))
        os.utime(tmp_path / "model.safetensors", (time, time))
        return fingerprint(tmp_path)

    large, small = 2**25, 100
    assert len({stamped(b"a", large, 1), stamped(b"b", large, 1), stamped(b"b", large, 2)}) == 3
    assert stamped(b"a", small, 1) == stamped(b"a", small, 2) != stamped(b"b", small, 1)
