"""What is particular to CPUs: compiled kernels, and every private call into torch."""
