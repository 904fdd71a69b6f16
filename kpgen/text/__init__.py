"""Words: tokenise, stem and decide presence."""

from functools import partial

from kpgen.names import submodule

__getattr__ = partial(submodule, __name__)
