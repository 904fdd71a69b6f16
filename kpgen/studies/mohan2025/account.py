"""What a call of `generate` gave and cost."""

from collections.abc import Mapping

import pandas as pd


def account(samples: pd.DataFrame) -> dict[str, int]:
    """What became of the documents and their samples, and what this call of `generate` spent on them."""
    usage = samples.attrs.get("usage", {})
    return {
        "documents": samples["id"].nunique(),
        "empty documents": samples["id"][samples["finish"] == "empty"].nunique(),
        "shortened documents": samples["id"][samples["shortened"]].nunique(),
        "samples": len(samples),
        "without phrases": int((samples["phrases"].map(len) == 0).sum()),
        "cut off": int((samples["finish"] == "length").sum()),
        "looping": int((samples["finish"] == "loop").sum()),
        "refused": int((samples["finish"] == "refusal").sum()),
        "tokens": int(samples["tokens"].sum()),
        **{f"new {name.replace('_', ' ')}": count for name, count in usage.items()},
    }


def summary(counts: Mapping[str, int]) -> str:
    """The counts of `account` in a line, less those that are zero."""
    return "; ".join(f"{name} {count:,}" for name, count in counts.items() if count) + "."
