"""Tag files from end to end: read them once, tag in chunks that survive an interruption, and write."""
