import pandas as pd
import pytest


@pytest.fixture
def docs():
    """Prompts of very different lengths: the longest is read in several chunks."""
    abstracts = ["Bees.", "Graphs are coloured by local search. " * 9, "", "Tides move sand along the coast."]
    titles = ["Pollination", "Graph colouring", "A title alone", "Dunes"]
    return pd.DataFrame({"id": list("abcd"), "title": titles, "abstract": abstracts})
