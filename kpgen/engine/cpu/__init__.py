"""What is particular to CPUs: compiled kernels, threads, and every private call into torch."""

import ctypes
import platform

# M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD. A thread's memory comes in heaps of 64 MB, and by
# default glibc maps and unmaps one for every tensor that does not fit the last: thousands a second.
MALLOC = {-1: 128, -2: 64, -3: 32}


def tune_malloc() -> None:
    """Have glibc keep the memory that the lanes free. It lasts, so it is for a process that kpgen owns."""
    if platform.libc_ver()[0] == "glibc":
        for option, megabytes in MALLOC.items():
            ctypes.CDLL(None).mallopt(option, megabytes << 20)
