import gc
import os

import hypothesis
import pytest

from app.settings import Settings
from tests.package_index import LocalIndex, publish_gadget

pytest_plugins = ["tests.servers", "tests.services", "tests.commits.repositories"]

# Every run tries the same examples. `--hypothesis-profile=default` tries new ones.
hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None)
hypothesis.settings.load_profile("repeatable")


def pytest_configure():
    # A developer's own settings must not reach the tests: they may name a real database.
    for name in [name for name in os.environ if name.startswith("REPROBOT_")]:
        del os.environ[name]
    # Idle threads of NumPy and torch would spin on the cores that the other tests need.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


def pytest_collection_finish():
    # Or each full collection of garbage walks through torch and every test.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def package_index():
    with LocalIndex() as index:
        publish_gadget(index)
        yield index


@pytest.fixture(scope="session")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def settings_variables(tmp_path, cache_dir, package_index):
    return {
        "REPROBOT_DATA_DIR": str(tmp_path / "data"),
        "REPROBOT_CACHE_DIR": str(cache_dir),
        "REPROBOT_INDEX_URL": package_index.url,
        "REPROBOT_TORCH_CPU_INDEX_URL": "off",
        "REPROBOT_OPEN_PACKAGES": "gadget",
        "REPROBOT_ENCODER": "off",
        "REPROBOT_MODEL_HUB": "off",
    }


@pytest.fixture
def settings(settings_variables):
    return Settings(**{name.removeprefix("REPROBOT_").lower(): value for name, value in settings_variables.items()})
