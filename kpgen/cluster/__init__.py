"""Generation and tagging over several GPUs or nodes, on Ray Data."""
