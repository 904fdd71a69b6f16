"""Proposals from a language model: prompts, back ends, sampler, store and parser."""

from functools import partial

from kpgen.names import submodule

__getattr__ = partial(submodule, __name__)
