"""The engines that the sampler is timed against. Only transformers is a dependency of kpgen.

Each takes the task and gives a function from prompts (token ids) and a token limit to the tokens generated.
"""

import atexit
import json
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from urllib.request import ProxyHandler, build_opener

import numpy as np

TEMPERATURE = 0.8


@dataclass
class Task:
    n: int
    ends: list[int]  # tokens that end a sample
    threads: int


def _config(task, max_tokens):
    from transformers import GenerationConfig

    return GenerationConfig(
        do_sample=True,
        temperature=TEMPERATURE,
        top_k=0,
        top_p=1.0,
        max_new_tokens=max_tokens,
        num_return_sequences=task.n,
        eos_token_id=task.ends,
        pad_token_id=task.ends[0],
    )


def generate(task, model, documents):
    """Transformers' `generate`, on so many documents at a time, of similar lengths."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    def run(prompts, max_tokens):
        prompts, tokens = sorted(map(torch.tensor, prompts), key=len), 0
        for start in range(0, len(prompts), documents):
            ids = pad_sequence(prompts[start : start + documents], True, -1, "left").to(model.device)
            rows = model.generate(ids.clamp(0), _config(task, max_tokens), attention_mask=(ids >= 0).long())
            ended = torch.isin(rows[:, ids.shape[1] :], torch.tensor(task.ends, device=model.device))
            tokens += int((ended.cumsum(1) == ended).sum())
        return tokens

    return run


def generate_batch(task, model, **batching):
    """Transformers' continuous batching."""
    from transformers import ContinuousBatchingConfig

    def run(prompts, max_tokens):
        config = ContinuousBatchingConfig(seed=0, **batching)
        results = model.generate_batch(
            prompts, _config(task, max_tokens), config, progress_bar=False
        ).values()
        if len(results) != task.n * len(prompts) or any(result.error for result in results):
            raise RuntimeError("generate_batch lost samples")
        return sum(len(result.generated_tokens) for result in results)

    return run


def openvino(task, gguf):
    """OpenVINO GenAI's continuous batching, with prefix caching."""
    import openvino as ov
    import openvino_genai as genai

    scheduler = genai.SchedulerConfig()
    scheduler.enable_prefix_caching, scheduler.cache_size = True, 4  # GB
    pipeline = genai.ContinuousBatchingPipeline(
        gguf, scheduler, "CPU", {"INFERENCE_NUM_THREADS": task.threads}
    )

    def run(prompts, max_tokens):
        configs = [
            genai.GenerationConfig(
                do_sample=True,
                temperature=TEMPERATURE,
                max_new_tokens=max_tokens,
                num_return_sequences=task.n,
                stop_token_ids=set(task.ends),
                include_stop_str_in_output=True,
                rng_seed=seed,
            )
            for seed in range(len(prompts))
        ]
        results = pipeline.generate([ov.Tensor(np.array([prompt])) for prompt in prompts], configs)
        replies = [reply for result in results for reply in result.m_generation_ids]
        if len(replies) != task.n * len(prompts):
            raise RuntimeError("OpenVINO lost samples")
        return sum(map(len, replies))

    return run


def llama_cpp(task, gguf):
    """The `llama-server` on PATH, with two documents' slots in one cache."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t {task.threads} -np {2 * task.n} -kvu -c {800 * task.n}"
    server = subprocess.Popen(["llama-server", "-m", gguf, *options.split(), "--log-disable"])
    atexit.register(server.terminate)

    def ask(route, body=None):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{route}", body) as answer:
            return json.load(answer)

    while server.poll() is None:
        with suppress(OSError):
            ask("health")
            break
        time.sleep(0.2)

    def run(prompts, max_tokens):
        settings = {"temperature": TEMPERATURE, "samplers": ["temperature"], "stop": ["]"]}
        settings |= {"n_cmpl": task.n, "n_predict": max_tokens}
        bodies = [json.dumps({"prompt": prompt, **settings}).encode() for prompt in prompts]
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda body: np.atleast_1d(ask("completion", body)), bodies))
        return sum(reply["tokens_predicted"] for answer in answers for reply in answer)

    return run
