"""Ten samples a document: kpgen's sampler beside transformers' `generate` and `generate_batch`.

    python benchmarks/sampler.py [--documents 64] [--peer-documents 8]

All engines get the same prompts, precision and temperature, with no top-k or top-p. A sample ends when its
list closes or at `--max-tokens`; loops are not stopped. The peers end at any `]`, which is never later.
Each engine runs in its own process, so that its peak memory is its own. Loading is not timed.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

import pandas as pd

import kpgen
from kpgen.generation.generate import DEFAULT_MODEL, DEFAULT_PREFILL
from kpgen.generation.prompts import opening

TEMPERATURE = 0.8


def sampler(args):
    def run(docs, max_tokens):
        settings = {"max_tokens": max_tokens, "dtype": args.dtype, "stop_loops": False, "progress": False}
        return int(
            kpgen.generate(docs, args.model, n=args.n, temperature=TEMPERATURE, **settings)["tokens"].sum()
        )

    return run


def peer(args):
    import torch
    from transformers import AutoModelForCausalLM, ContinuousBatchingConfig, GenerationConfig

    from kpgen.generation.local.backend import LocalBackend

    backend = LocalBackend(args.model, None, args.dtype, "auto")
    template = backend.checkpoint.template
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=backend.dtype).to(backend.device)
    closing = [token for token in range(len(template.tokenizer)) if "]" in template.decode([token])]
    ends = [*template.end_tokens(), *closing]
    chat = opening("baseline", "science", [], DEFAULT_PREFILL)

    def run(docs, max_tokens):
        chats = [replace(chat, title=doc.title, abstract=doc.abstract) for doc in docs.itertuples()]
        prompts = [template.encode(chat, backend.checkpoint.context)[0].tolist() for chat in chats]
        config = GenerationConfig(
            do_sample=True,
            temperature=TEMPERATURE,
            top_k=0,
            top_p=1.0,
            max_new_tokens=max_tokens,
            num_return_sequences=args.n,
            eos_token_id=ends,
            pad_token_id=ends[0],
        )
        torch.manual_seed(0)
        if args.engine == "generate_batch":
            batching = ContinuousBatchingConfig(num_blocks=256, max_batch_tokens=args.batch_tokens, seed=0)
            results = model.generate_batch(prompts, config, batching).values()
            if len(results) != args.n * len(prompts) or any(result.error for result in results):
                raise RuntimeError("generate_batch lost samples")
            return sum(len(result.generated_tokens) for result in results)
        tokens = 0
        for prompt in prompts:
            ids = torch.tensor([prompt], device=model.device)
            rows = model.generate(ids, config, attention_mask=torch.ones_like(ids))[:, len(prompt) :].tolist()
            tokens += sum(next((i for i, t in enumerate(row, 1) if t in ends), len(row)) for row in rows)
        return tokens

    return run


def measure(args):
    run = (sampler if args.engine == "kpgen" else peer)(args)
    docs = kpgen.load(args.dataset, args.split, limit=args.documents)
    run(docs[:1], 2)
    start = time.perf_counter()
    tokens = run(docs, args.max_tokens)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "engine": args.engine,
        "documents": len(docs),
        "tokens/document": tokens / len(docs),
        "seconds/document": seconds / len(docs),
        "tokens/s": tokens / seconds,
        "peak GiB": peak / 2**30,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--dataset", default="inspec")
    parser.add_argument("--split", default="test")
    parser.add_argument("--documents", type=int, default=64)
    parser.add_argument("--peer-documents", type=int, default=8)
    parser.add_argument("--n", type=int, default=10)
    parser.add_argument("--max-tokens", type=int, default=120)
    parser.add_argument("--batch-tokens", type=int, default=256, help="generate_batch's tokens a step")
    parser.add_argument("--engine", choices=["kpgen", "generate", "generate_batch"], help="time one alone")
    args = parser.parse_args()
    if args.engine:
        with tempfile.TemporaryDirectory() as os.environ["KPGEN_CACHE"]:  # an empty store
            print(json.dumps(measure(args)))
        return
    runs = [("kpgen", args.documents)]
    runs += [(engine, args.peer_documents) for engine in ("kpgen", "generate", "generate_batch")]
    rows = []
    for engine, documents in runs:
        command = [sys.executable, *sys.argv, "--engine", engine, "--documents", str(documents)]
        rows.append(json.loads(subprocess.check_output(command).splitlines()[-1]))
    table = pd.DataFrame(rows)
    table["times the faster peer"] = table["tokens/s"] / table["tokens/s"][table["engine"] != "kpgen"].max()
    print(table.round(2).to_string(index=False))


if __name__ == "__main__":
    main()
