"""The tables and figures of paper A (Mohan et al. 2025)."""
