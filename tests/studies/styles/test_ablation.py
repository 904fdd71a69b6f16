from dataclasses import replace

import numpy as np
import pytest
import torch

import kpgen
from kpgen.studies.styles.ablation import held, knocked_out
from kpgen.styles import ranking
from kpgen.styles.bert import Bert
from kpgen.styles.features import COLUMNS
from kpgen.styles.style import load_style


def test_a_held_column_moves_into_the_bias():
    head = {"w": np.array([[2.0, 3.0]]), "b": np.array([1.0])}
    changed = held(head, {"w": "b"}, slice(1, 2), np.array([100.0, 10.0]))
    assert (changed["w"].tolist(), changed["b"].tolist()) == ([[2, 0]], [1 + 3 * 10])
    assert head["w"].tolist() == [[2, 3]]


def test_a_knocked_out_style_acts_as_the_whole_one_does_on_the_mean_input(monkeypatch):
    doc, style = kpgen.load("sample").head(1), load_style("author")
    changed = knocked_out(style, doc)
    features_of, states_of = ranking.features_of, Bert.states

    def probabilities(style):
        found = next(ranking.chances(doc, style))
        return found.probabilities[found.present]

    def mean_memory(*arguments):
        features = features_of(*arguments)
        features[:, COLUMNS["memory"]] = features[:, COLUMNS["memory"]].mean(axis=0)
        return features

    def mean_states(*arguments):
        return [torch.ones_like(own) * own.float().mean(0) for own in states_of(*arguments)]

    whole = probabilities(style)
    for name, patch in {
        "Without memory": (ranking, "features_of", mean_memory),
        "Without encoder's states": (Bert, "states", mean_states),
    }.items():
        without = probabilities(changed[name])
        with monkeypatch.context() as patched:
            patched.setattr(*patch)
            assert without == pytest.approx(probabilities(style), abs=1e-4)
        assert without != pytest.approx(whole, abs=1e-4)
    assert changed["Without encoder's adapter"].fingerprint == replace(style, adapter={}).fingerprint
