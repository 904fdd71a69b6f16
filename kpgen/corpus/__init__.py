"""Documents: the benchmark registry, downloads and readers."""

from functools import partial

from kpgen.names import submodule

__getattr__ = partial(submodule, __name__)
