import numpy as np
import pandas as pd
from pytest import approx

from kpgen.studies.mohan2025.claims import findings
from kpgen.studies.mohan2025.results import Results
from kpgen.studies.verdicts import judge


def test_the_earlier_system_to_beat_is_the_best_in_table_4():
    row = {"model": "m", "dataset": "Inspec", "benchmark": "inspec", "row": "Frequency Order", "sd": np.nan}
    row["method"] = row["row"]
    frame = pd.DataFrame([row | {"metric": "present/f1@m", "value": 50.0, "documents": 500}])
    inspec, *_, kptimes = findings(Results(frame, np.full((1, 100), 50.0)), "mohan2025")["A-7"]
    assert judge(inspec).value == approx(50 - 40.2)  # SciBART-large
    assert judge(kptimes).note == "the run lacks the cells"
