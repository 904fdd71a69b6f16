"""Download a benchmark's split once, and keep it in the form that `KPGEN_DATA` holds."""

import gzip
import json
import sys
import tarfile
import zipfile
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from kpgen import paths
from kpgen.corpus.registry import BENCHMARKS, SHA256


def download(name: str, split: str) -> Path:
    """The split's file in the cache. It appears there whole or not at all."""
    target = paths.cache() / "benchmarks" / f"{name}.{split}.jsonl.gz"
    if target.is_file():
        return target
    benchmark = BENCHMARKS[name]
    target.parent.mkdir(parents=True, exist_ok=True)
    print(f"Downloading {name}.{split} to {target.parent}", file=sys.stderr)
    with TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as scratch:
        converted = Path(scratch, target.name)
        try:
            with gzip.open(converted, "wt", encoding="utf-8", newline="\n", compresslevel=1) as file:
                for record in benchmark.records(partial(_fetch, scratch), benchmark.splits[split]):
                    file.write(json.dumps(record) + "\n")
                if not file.tell():
                    raise ValueError("it holds no documents")
        except (OSError, ValueError, LookupError, tarfile.TarError, zipfile.BadZipFile) as error:
            cause = f"its files have no {error}" if isinstance(error, LookupError) else str(error).rstrip(".")
            raise OSError(
                f"cannot download {name}.{split}: {cause}. "
                f"If you have the data, save it as {target.name} in a folder that KPGEN_DATA names."
            ) from error
        converted.replace(target)
    return target


def _fetch(folder: str, url: str) -> Path:
    import pooch  # takes longer to import than most files take to load

    pooch.get_logger().setLevel("WARNING")
    checksum = next((checksum for end, checksum in SHA256.items() if url.endswith(end)), None)
    try:
        return Path(pooch.retrieve(url, checksum, path=folder))
    except ValueError:
        raise OSError(f"{url} does not have the expected SHA-256 sum, so it was discarded") from None
    except OSError as error:
        response = getattr(error, "response", None)
        outcome = "could not be reached" if response is None else f"answered {response.status_code}"
        raise OSError(f"{url} {outcome}") from error
