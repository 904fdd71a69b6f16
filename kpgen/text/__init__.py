"""Words: tokenise, stem and decide presence."""
