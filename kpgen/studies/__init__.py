"""What the notebooks call: parameters, results and verdicts of each study."""

from functools import partial

from kpgen.names import submodule

__getattr__ = partial(submodule, __name__)
