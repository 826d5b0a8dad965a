import pytest


@pytest.fixture
def variables(tmp_path, cache_dir):
    """Settings for commands that run no script."""
    folders = {"REPROBOT_DATA_DIR": str(tmp_path / "data"), "REPROBOT_CACHE_DIR": str(cache_dir)}
    return {**folders, "REPROBOT_ENCODER": "off"}
