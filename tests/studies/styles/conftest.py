from math import nan

import pandas as pd
import pytest

import kpgen
from kpgen.studies.styles.labels import AGGREGATIONS, STYLES


@pytest.fixture
def comparison():
    """Present F1@M is 100 for the style, and 2/3 for the union, which has one of two gold phrases."""
    docs = pd.DataFrame({"id": ["a"], "abstract": ["graphs and trees"], "keyphrases": [["graphs", "trees"]]})
    return kpgen.compare({"Mine": {"a": ["graphs", "trees"]}, "Union": {"a": ["graphs"]}}, docs)


@pytest.fixture
def seconds():
    return {(STYLES, "Mine"): 0.004, (AGGREGATIONS, "Union"): nan}
