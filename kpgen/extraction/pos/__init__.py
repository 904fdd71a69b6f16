"""Part-of-speech tagging with spaCy."""
