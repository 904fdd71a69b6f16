"""The sampler, which draws samples from a local model."""

from functools import partial

from kpgen.names import submodule

__getattr__ = partial(submodule, __name__)
