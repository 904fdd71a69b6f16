"""The logic of the two studies of paper A (Mohan et al. 2025)."""
