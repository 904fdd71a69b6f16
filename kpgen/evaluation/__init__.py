"""Judgement: conventions, metrics, significance and statistics."""
