"""The `local` back end: a transformers model under a sampler built for many samples a prompt."""
