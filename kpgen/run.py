from kpgen.studies.notebook import start  # noqa: F401
