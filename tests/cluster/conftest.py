import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import kpgen


@pytest.fixture(scope="module")
def local_ray():
    """A Ray of two cores on loopback, which asks nothing of any other address."""
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with TemporaryDirectory(ignore_cleanup_errors=True) as home, pytest.MonkeyPatch.context() as patch:
        # Without this file Ray asks the clouds' metadata services where it runs, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # Despite its name, this works on Linux too: loopback, and not the route towards a public address.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_worker_niceness", "0")  # or other tests beside these starve the workers
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")  # nor may their memory get a worker killed
        ray = pytest.importorskip("ray")
        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before these settings"
        # The workers get another home, and the models that are already downloaded.
        patch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")))
        with pytest.MonkeyPatch.context() as starting:
            starting.setenv("HOME", home)
            options = {"include_dashboard": False, "object_store_memory": 2**28, "_temp_dir": home}
            starting.setattr(ray, "init", partial(ray.init, "local", num_cpus=2, num_gpus=0, **options))
            kpgen.Cluster()  # starts Ray itself
        yield
        ray.shutdown()
