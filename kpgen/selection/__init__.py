"""Decisions: the four aggregations and the dynamic cut."""
