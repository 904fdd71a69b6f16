# `make run` and `make test` do their own set-up in .venv/: with micromamba, mamba or conda where there is
# one, and otherwise (or with `make CONDA=`) with venv and pip.
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
PYTHON ?= python3
PY := .venv/bin/python
SPACY_DOWNLOAD := $(PY) -m spacy download en_core_web_sm
SITE = $$($(PY) -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
# For where spaCy's own download is out of reach. In .venv itself, conda would take an old model to suit Python.
SPACY_FROM_CONDA = { test -n "$(CONDA)" && \
  "$(CONDA)" create --yes --quiet --prefix ./.venv/model --channel conda-forge 'spacy-model-en_core_web_sm=3.8' && \
  cp -R .venv/model/lib/python3.??/site-packages/en_core_web_sm* "$(SITE)" && rm -rf .venv/model; }

.PHONY: run test check-cuda figures setup

run: setup
	$(PY) -m kpgen run all

# Hours on a CPU, unless the samples are in the store. `make figures ONLY=extraction` writes one folder.
figures: setup
	$(PY) benchmarks/figures.py $(ONLY)

test: setup
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy
	OMP_NUM_THREADS=1 $(PY) -m pytest --numprocesses logical --maxprocesses 4 --dist worksteal

# It needs 24 GB on the GPU, and no network once the default style's encoder has been downloaded.
check-cuda: setup
	@$(PY) -c 'import sys, torch; sys.exit(not torch.cuda.is_available() and "torch finds no CUDA GPU.")'
	$(PY) -m pytest tests/test_cuda.py tests/engine/test_devices.py tests/engine/test_sampler.py
	$(PY) benchmarks/sampler_gpu.py exact:300 generate:32:16

# Only the rankers need the spaCy model, so a failed download stops nothing else.
setup: .venv/.installed
	@$(PY) -c 'import importlib.metadata as m; m.version("en_core_web_sm")' 2>/dev/null || $(SPACY_DOWNLOAD) || \
	  $(SPACY_FROM_CONDA) || \
	  echo "Only the rankers need the spaCy model. To try again: $(SPACY_DOWNLOAD)" >&2

.venv/.installed: pyproject.toml .venv/.created
	$(PY) -m pip install --editable '.[dev]'
	@touch $@

# An environment that exists keeps its kind.
ifneq ($(if $(wildcard .venv/pyvenv.cfg),,$(CONDA)$(wildcard .venv/conda-meta)),)

# Packages in ~/.local would otherwise shadow the environment's.
export PYTHONNOUSERSITE := 1

.venv/.created: environment.yml
	@test -n "$(CONDA)" || { echo ".venv is a conda environment: put conda on the PATH, or delete .venv." >&2; exit 1; }
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env \
	  $(if $(wildcard .venv/conda-meta),update,create) --prefix ./.venv --file environment.yml
	@touch $@

else

# The .pth file shows pip a torch that $(PYTHON) already has, even in another virtual environment.
.venv/.created:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 14) and "kpgen needs Python 3.14 or later: set PYTHON.")'
	"$(PYTHON)" -m venv .venv
	@"$(PYTHON)" -c 'import importlib.util as u, pathlib as p; s = u.find_spec("torch"); s and print(p.Path(s.origin).parents[1])' \
	  > "$(SITE)/installed-torch.pth"
	@touch $@

endif
