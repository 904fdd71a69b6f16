"""The sampler, which draws samples from a local model."""
