"""Where bundled files are read and where downloads, samples and runs are written."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries `notebooks/` and `data/` inside the package; a checkout has them beside it.
IN_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()
_ROOT = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE
NOTEBOOKS = _ROOT / "notebooks"
BUNDLED = _ROOT / "data"


def cache() -> Path:
    """The folder of the sample store and the downloads: `KPGEN_CACHE` if it is set."""
    default = BUNDLED / "cache" if IN_CHECKOUT else user_cache_path("kpgen")
    return Path(os.environ.get("KPGEN_CACHE") or default).expanduser()


def runs() -> Path:
    """The default parent of each run's folder."""
    return BUNDLED / "runs" if IN_CHECKOUT else Path.cwd() / "kpgen-runs"
