"""Tables and figures of the selection study."""
