# The default grid: the embedded sample and one small model. It needs no key and no benchmark download.
convention: mohan2025
subset: 12  # Table 8 scores this many of the documents again
models: [HuggingFaceTB/SmolLM2-360M-Instruct]
datasets: [sample]
prompts: [baseline]
n: 10
max_tokens: 100  # a small model's beams tend to run on to the limit
also:
  - {prompts: [present, absent, order, length, combined], n: 1}
  - {search: beam}
