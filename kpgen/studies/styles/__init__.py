"""The logic of the selection study: what fitting, each kind of evidence and fusion are worth."""
