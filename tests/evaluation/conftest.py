import pandas as pd
import pytest


@pytest.fixture
def docs():
    return pd.DataFrame(
        {
            "id": ["1", "2"],
            "title": ["Solar panels", "Spam filters"],
            "abstract": ["Dust lowers output in deserts.", "We prune decision trees."],
            "keyphrases": [["solar panel", "dust", "renewable energy"], ["spam filter"]],
        }
    )


@pytest.fixture
def predicted():
    return {
        "1": ["Solar Panels", "solar panel", "wind", "deserts", "renewable energy"],
        "2": ["spam filters"],
    }
