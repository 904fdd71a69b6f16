"""Styles: what one group of annotators takes for a keyphrase, learned from its labels."""

ENGLISH_STYLES = ("reader", "author")
DEFAULT_STYLE = "author"
MULTILINGUAL = "multilingual"  # the style that takes the records which another cannot read
SHIPPED = (*ENGLISH_STYLES, MULTILINGUAL)
