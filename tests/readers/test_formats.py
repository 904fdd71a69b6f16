import pytest

import kpgen
from kpgen.readers.listing import list_files


@pytest.mark.parametrize(
    "names", [("test_src.txt", "test_trg.txt"), ("kp_testing_context.txt", "kp_testing_allkeywords.txt")]
)
def test_lines_are_paired_by_number(write, tmp_path, names):
    texts = write(names[0], "deep roots <eos> <digit> plots\n\nno title\n")
    gold = write(names[1], "roots;<peos>;soil|earth\n\na, b\n")
    for source in (texts, gold, [texts, gold], tmp_path):
        docs = kpgen.load(source)
        assert list_files(source) == [texts, gold]
        assert docs[["id", "title", "abstract", "keyphrases", "alternatives", "as_is"]].values.tolist() == [
            ["0", "deep roots", "<digit> plots", ["roots", "soil"], {"soil": ["earth"]}, True],
            ["1", "", "", [], {}, True],
            ["2", "", "no title", ["a, b"], {}, True],
        ]


def test_unequal_files_are_refused(write):
    write("test_trg.txt", "a\n")
    with pytest.raises(ValueError, match=r"test_trg\.txt has fewer lines"):
        kpgen.load(write("test_src.txt", "a\nb\n"))
