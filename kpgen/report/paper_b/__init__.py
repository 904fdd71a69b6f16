"""The tables and figures of paper B (Popova et al. 2024)."""
