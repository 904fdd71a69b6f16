"""Fine-tune a language model to write a collection's keyphrases."""

DEFAULT_BASE = "HuggingFaceTB/SmolLM2-135M"
