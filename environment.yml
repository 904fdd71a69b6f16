# The libraries are listed in pyproject.toml, and come from pip, which has their latest releases first.
name: kpgen
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14 # Ray has no build for 3.15 yet
  - pip
  - pip:
      - -e .[dev]
