"""Noun-phrase candidates, the ten rankers of Popova et al. (2024) and EmbedRank."""
