"""Presentation: tables, figures and highlighted text."""
