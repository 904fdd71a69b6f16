"""Paper B (Popova et al. 2024): its datasets, measures, tables and claims."""
