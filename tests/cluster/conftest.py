import os
import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def local_ray():
    """A Ray of two cores on loopback, which asks nothing of any other address."""
    home = Path(tempfile.mkdtemp(prefix="ray"))  # short, since the paths of Ray's sockets are limited
    # Without this file Ray asks the clouds' metadata services where it runs, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # Despite its name, this works on Linux too: loopback, and not the route towards a public address.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_worker_niceness", "0")  # or other tests beside these starve the workers
        ray = pytest.importorskip("ray")
        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before these settings"
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")))
        with pytest.MonkeyPatch.context() as starting:
            starting.setenv("HOME", str(home))
            options = {"include_dashboard": False, "object_store_memory": 2**28, "_temp_dir": str(home)}
            ray.init("local", num_cpus=2, num_gpus=0, **options)
        yield
        ray.shutdown()
    shutil.rmtree(home, ignore_errors=True)
