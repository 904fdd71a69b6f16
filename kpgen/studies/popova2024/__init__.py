"""Paper B (Popova et al. 2024): its datasets, measurements, tables and claims."""
