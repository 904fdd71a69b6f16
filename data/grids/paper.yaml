# All of paper A, with its own settings. It needs a GPU, access to Llama-3 and OPENAI_API_KEY.
convention: mohan2025
subset: 2000  # Table 8: the documents of KP20k and KPTimes that GPT-4o is given
models:
  - {name: meta-llama/Meta-Llama-3-8B-Instruct, label: Llama-3, prefill: "["}
  - {name: microsoft/Phi-3-mini-128k-instruct, label: Phi-3, prefill: "["}
  - {name: gpt-4o-2024-11-20, label: GPT-4o, backend: openai, prefill: "", limit: 2000}
datasets: [inspec, krapivin-tokenized, semeval2010, kp20k, kptimes]
prompts: [baseline]
temperatures: [0.8]
seeds: [0]
n: 10
max_tokens: 500
stop_loops: false
also:
  - {prompts: [present, absent, order, length, combined], n: 1}  # Tables 1 and 2
  - {models: [Llama-3, Phi-3], search: beam}  # Table 7
