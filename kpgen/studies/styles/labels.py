"""What the selection study calls its systems, and the scores that it draws."""

RANKERS, AGGREGATIONS = "Rankers (no labels)", "Aggregations (no labels)"
STYLES, FUSIONS = "Styles (use labels)", "Fusion (uses labels)"
PRESENT = ("present/f1@m", "present/f1@5")


def style_label(name: str) -> str:
    return f"{name[:1].upper()}{name[1:]} style"


def fused_label(name: str) -> str:
    return f"{style_label(name)} + samples"
