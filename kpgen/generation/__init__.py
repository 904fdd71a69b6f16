"""Proposals from a language model: prompts, back ends, sampler, store and parser."""
