"""What the benchmarks share."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def fresh(function, *arguments):
    """The function's result in a new process, where nothing is loaded or remembered."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_gib():
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
