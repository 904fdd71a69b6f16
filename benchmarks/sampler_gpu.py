"""Ten samples a document on a GPU: kpgen's sampler beside transformers, on a model shaped like Llama-3-8B.

    python benchmarks/sampler_gpu.py exact:1000 generate:128:32 generate_batch:64:1024

Each argument is an engine, its number of documents and, for a peer, its batch: documents for `generate`,
tokens for `generate_batch`. The weights and prompts are random, with the lengths of Inspec's. One token in
50 ends a sample, so replies have realistic lengths under every engine. Random replies never agree with each
other or repeat their prompt, so the sampler shares no rows and drafts nothing. Start-up is not timed.
"""

import argparse
import gc
import time
from functools import partial

import numpy as np
import pandas as pd
import sampler_peers as peers
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from kpgen.engine.attention import IMPLEMENTATION
from kpgen.engine.sampler import sample
from kpgen.engine.search import Sampling
from kpgen.engine.template import Replies, Template
from kpgen.generation.backend import Decoding, Job
from kpgen.generation.prompts import DEFAULT_PREFILL
from kpgen.styles.encoder import ENGLISH_ENCODER

LLAMA_3 = {
    "vocab_size": 128_256,
    "hidden_size": 4096,
    "intermediate_size": 14_336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
}
OPENING, OWN, SPREAD = 59, 209, 85  # tokens of a prompt: shared, its own on average, and their deviation
MAX_TOKENS = 120


def prompts(count):
    rng = np.random.default_rng(0)
    lengths = rng.gamma((OWN / SPREAD) ** 2, SPREAD**2 / OWN, count).astype(int)
    return [[*range(OPENING), *rng.integers(LLAMA_3["vocab_size"], size=size).tolist()] for size in lengths]


def sampler(task, model, template):
    def run(prompts, max_tokens):
        decoding = Decoding(peers.TEMPERATURE, 0, max_tokens, stop_loops=False)
        search = partial(Sampling, replies=Replies(template, frozenset(task.ends), DEFAULT_PREFILL, decoding))
        work = [(np.array(p), Job(str(i), None, tuple(range(task.n)))) for i, p in enumerate(prompts)]
        return sum(reply.tokens for *_, reply in sample(model, work, search, max_tokens))

    return run


def measure(model, template, engine, documents, batch=None):
    task = peers.Task(10, list(range(0, LLAMA_3["vocab_size"], 50)), torch.get_num_threads())
    model.set_attn_implementation(IMPLEMENTATION if engine == "exact" else "sdpa")
    run = {
        "exact": partial(sampler, task, model, template),
        "generate": partial(peers.generate, task, model, batch),
        "generate_batch": partial(peers.generate_batch, task, model, max_batch_tokens=batch),
    }[engine]()

    def timed(work, max_tokens):
        gc.collect()
        start = time.perf_counter()
        return run(work, max_tokens), time.perf_counter() - start

    timed(prompts(2), 4)
    _, start_up = timed(prompts(1), 1)  # generate_batch records its CUDA graphs in every call
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    tokens, seconds = timed(prompts(documents), MAX_TOKENS)
    seconds -= start_up
    return {
        "engine": engine,
        "batch": batch,
        "documents": documents,
        "tokens/document": tokens / documents,
        "documents/s": documents / seconds,
        "tokens/s": tokens / seconds,
        "peak GB": torch.cuda.max_memory_allocated() / 1e9,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="+", metavar="ENGINE:DOCUMENTS[:BATCH]")
    parser.add_argument("--tokenizer", default=ENGLISH_ENCODER, help="spells kpgen's replies")
    args = parser.parse_args()
    template = Template(args.tokenizer, AutoTokenizer.from_pretrained(args.tokenizer))
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(LlamaConfig(**LLAMA_3), dtype=torch.bfloat16).eval()
    runs = [run.split(":") for run in args.runs]
    rows = [measure(model, template, engine, *map(int, sizes)) for engine, *sizes in runs]
    print(torch.cuda.get_device_name(), pd.DataFrame(rows).round(1).to_string(index=False), sep="\n")


if __name__ == "__main__":
    main()
