# Paper A at a size that a CPU can do: two small models and 100 documents of each scientific benchmark.
convention: mohan2025
models: [HuggingFaceTB/SmolLM2-360M-Instruct]
datasets: [inspec, krapivin-tokenized, semeval2010, kp20k]
limit: 100
prompts: [baseline, present, absent, order, length, combined]
temperatures: [0.8]
seeds: [0]
n: 10
also:
  - {datasets: [inspec], prompts: [baseline], search: beam}
  - {datasets: [inspec], prompts: [baseline], examples: 3}
  - {datasets: [inspec], prompts: [baseline], examples: 3, examples_from: train}
  - {datasets: [inspec], prompts: [baseline], models: [HuggingFaceTB/SmolLM2-1.7B-Instruct]}
