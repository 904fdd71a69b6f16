"""The tagging application: `tag`, `tag_files`, vocabularies, exports and the HTML report."""
