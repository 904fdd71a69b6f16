import numpy as np

from kpgen.studies.popova2024.saving import save_measures, saved_measures


def test_measures_come_back_as_they_were_saved(like_the_paper, tmp_path):
    assert saved_measures(tmp_path) == []
    results = [like_the_paper("inspec"), like_the_paper("kp20k", own=True)]
    save_measures(results, tmp_path)
    np.testing.assert_equal(list(map(vars, saved_measures(tmp_path))), list(map(vars, results)))
