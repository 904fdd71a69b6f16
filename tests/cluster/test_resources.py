import pytest

from kpgen.cluster.resources import share_out

HEAD, SMALL, LARGE = {"memory": 1e9}, {"CPU": 8}, {"CPU": 32, "GPU": 4}


@pytest.mark.parametrize(
    ("nodes", "asked", "share"),
    [
        ([HEAD, SMALL, SMALL], (None, None, None), (2, 0, 8)),
        ([SMALL, SMALL], (5, None, None), (5, 0, 2)),  # with 3 cores each, only 2 + 2 would fit
        ([SMALL, SMALL], (None, None, 2), (8, 0, 2)),
        ([SMALL, LARGE], (None, None, None), (4, 1, 32 / 4)),
        ([SMALL, LARGE], (None, 0.5, None), (8, 0.5, 32 / 8)),
        ([SMALL, LARGE], (5, 0, None), (5, 0, (8 + 32) / 5)),
    ],
)
def test_workers_gpus_and_cores(nodes, asked, share):
    assert share_out(nodes, *asked) == share


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ((9, None, None), "room for 8 worker"),
        ((None, 1, None), "room for 0 worker"),
        ((None, 2, None), "share of one GPU"),
        ((0, None, None), "workers must be"),
    ],
)
def test_what_cannot_start_is_refused(asked, message):
    with pytest.raises(ValueError, match=message):
        share_out([SMALL], *asked)
