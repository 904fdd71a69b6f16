# Python dependencies are listed in pyproject.toml. Only what conda provides better stands here.
name: kpgen
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch # the solver takes a CUDA build only where it finds a GPU driver
  - spacy-model-en_core_web_sm
  - pip:
      - -e .[dev]
