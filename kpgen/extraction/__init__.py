"""Proposals from the text itself: noun-phrase candidates and the ten rankers of Popova et al. (2024)."""
