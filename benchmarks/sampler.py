"""Ten samples a document on a CPU: kpgen's sampler beside other engines.

    python benchmarks/sampler.py exact:64 fast:64 openvino:64 llama.cpp:8 generate:4 --gguf MODEL.gguf

Each argument is an engine and its number of documents. All get the same prompts and temperature, with no
top-k or top-p. A sample ends when its list closes or at `--max-tokens`; only `fast` ends sooner, and
`int8` is `fast` without that. The peers end at any `]`, which is never later. Each engine runs in its own
process, and loading is not timed. docs/sampler.md says how to install the peers.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

import pandas as pd
import sampler_peers as peers
import torch
from measuring import peak_gib
from transformers import AutoModelForCausalLM

import kpgen
from kpgen.engine import search
from kpgen.engine.cpu import tune_malloc
from kpgen.engine.local_model import LocalBackend
from kpgen.generation.plan import DEFAULT_MODEL
from kpgen.generation.prompts import DEFAULT_PREFILL, opening

OURS = ["exact", "int8", "fast"]
ENGINES = [*OURS, "openvino", "llama.cpp", "generate", "generate_batch"]


def sampler(engine, args):
    settings = {"n": args.n, "temperature": peers.TEMPERATURE, "dtype": args.dtype, "device": "cpu"}
    settings |= {"search": args.search, "examples": args.examples, "progress": False, "store": args.store}
    settings |= {"mode": "exact" if engine == "exact" else "fast", "stop_loops": engine == "fast"}
    settings["prompt"] = "baseline"  # as the other engines get
    if not args.library:
        tune_malloc()
    if engine == "int8":
        search.SHORT = args.max_tokens  # so that no sample is an outlier
    return lambda docs, limit: kpgen.generate(docs, args.model, max_tokens=limit, **settings)["tokens"].sum()


def peer(engine, args):
    backend = LocalBackend(args.model, None, args.dtype, "cpu", "exact")
    template = backend.checkpoint.template
    closing = [token for token in range(len(template.tokenizer)) if "]" in template.decode([token])]
    task = peers.Task(args.n, [*template.end_tokens(), *closing], torch.get_num_threads())
    if engine in ("openvino", "llama.cpp"):
        run = (peers.openvino if engine == "openvino" else peers.llama_cpp)(task, args.gguf)
    else:
        model = AutoModelForCausalLM.from_pretrained(args.model, dtype=backend.dtype)
        if engine == "generate":
            run = peers.generate(task, model, documents=1)
        else:
            run = peers.generate_batch(task, model, num_blocks=256, max_batch_tokens=256)
    chat = opening("baseline", "science", [], DEFAULT_PREFILL)

    def prompt(doc):
        own = replace(chat, title=doc.title, abstract=doc.abstract)
        return template.encode(own, backend.checkpoint.context)[0].tolist()

    return lambda docs, limit: run([prompt(doc) for doc in docs.itertuples()], limit)


def measure(engine, documents, args):
    run = (sampler if engine in OURS else peer)(engine, args)
    docs = kpgen.load(args.dataset, args.split, limit=documents)
    docs["abstract"] = [" ".join([abstract] * args.repeat) for abstract in docs["abstract"]]
    torch.manual_seed(0)
    run(kpgen.load("sample")[:1], 2)
    start = time.perf_counter()
    tokens = int(run(docs, args.max_tokens))
    seconds = time.perf_counter() - start
    return {
        "engine": engine,
        "documents": len(docs),
        "tokens/document": tokens / len(docs),
        "seconds/document": seconds / len(docs),
        "tokens/s": tokens / seconds,
        "peak GiB": None if engine == "llama.cpp" else peak_gib(),  # its server is another process
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="+", metavar="ENGINE:DOCUMENTS", help=", ".join(ENGINES))
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--gguf", help="the same model, for openvino and llama.cpp")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--dataset", default="inspec")
    parser.add_argument("--split", default="test")
    parser.add_argument("--n", type=int, default=10)
    parser.add_argument("--max-tokens", type=int, default=120)
    parser.add_argument("--repeat", type=int, default=1, help="each abstract, for long prompts")
    parser.add_argument("--examples", type=int, default=0, help="for kpgen's engines")
    parser.add_argument("--search", default="sample", help="for kpgen's engines")
    parser.add_argument("--library", action="store_true", help="without the command's malloc settings")
    parser.add_argument("--alone", type=int, help=argparse.SUPPRESS)  # the run that this process is for
    args = parser.parse_args()
    runs = [run.partition(":")[::2] for run in args.runs]
    for engine, documents in runs:
        if engine not in ENGINES or not documents.isdigit():
            parser.error(f"a run is an engine and a number, like exact:64. Engines: {', '.join(ENGINES)}")
        if engine in ("openvino", "llama.cpp") and not args.gguf:
            parser.error(f"{engine} needs --gguf")
    if args.alone is not None:
        engine, documents = runs[args.alone]
        with tempfile.TemporaryDirectory() as args.store:
            print(json.dumps(measure(engine, int(documents), args)))
        return
    commands = [[sys.executable, *sys.argv, "--alone", str(i)] for i in range(len(runs))]
    rows = [json.loads(subprocess.check_output(command).splitlines()[-1]) for command in commands]
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
