# Paper A at a size that a CPU can do: two small models and 100 documents of each scientific benchmark.
convention: mohan2025
models: [HuggingFaceTB/SmolLM2-360M-Instruct]
datasets: [inspec, krapivin-tokenized, semeval2010, kp20k]
limit: 100
prompts: [baseline]
temperatures: [0.8]
seeds: [0]
n: 10
also:
  # On Inspec the other prompts get ten samples too, and every aggregation. Elsewhere one, as in the paper.
  - {datasets: [inspec], prompts: [present, absent, order, length, combined]}
  - {datasets: [krapivin-tokenized, semeval2010, kp20k], prompts: [present, absent, order, length, combined], n: 1}
  - {datasets: [inspec], search: beam}
  - {datasets: [inspec], examples: 3}
  - {datasets: [inspec], examples: 3, examples_from: train}
  - {datasets: [inspec], models: [HuggingFaceTB/SmolLM2-1.7B-Instruct]}
