"""Judgement: conventions, metrics, significance and statistics."""

from functools import partial

from kpgen.names import submodule

__getattr__ = partial(submodule, __name__)
