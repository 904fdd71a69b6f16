"""Styles: what one group of annotators takes for a keyphrase, learned from its labels."""

SHIPPED = ("reader", "author")
DEFAULT_STYLE = "author"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
