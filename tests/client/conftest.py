import io
import os
import zipfile
from pathlib import Path

import pytest

from tests.cli.commands import serving
from tests.package_index import PYTHON, build_wheel

CLIENT = Path(__file__).parents[2] / "client"


@pytest.fixture(scope="session")
def site_packages(tmp_path_factory):
    """The user's: the client, gadget 2.1.0, what that requires, and a package that nothing imports."""
    folder = tmp_path_factory.mktemp("user") / "site-packages"
    wheels = [
        build_wheel("gadget", "2.1.0", {"gadget/__init__.py": "def turn(times):\n    return times * 360\n"}),
        build_wheel("bystander", "1.0", {"bystander.py": ""}),
        build_wheel("reprobot-client", "0.1.0", {}),
    ]
    for _, data in wheels:
        zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
    (folder / "reprobot_client").symlink_to(CLIENT / "reprobot_client")
    return folder


@pytest.fixture
def user(site_packages, tmp_path, monkeypatch):
    """An empty working folder, in the user's environment."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    variables = {"PYTHONPATH": site_packages, "XDG_STATE_HOME": tmp_path, "IPYTHONDIR": tmp_path, "no_proxy": "*"}
    for name, value in variables.items():
        monkeypatch.setenv(name, os.fspath(value))
    return tmp_path / "work"


@pytest.fixture(scope="session")
def server(tmp_path_factory, cache_dir, package_index):
    """A client of the API, with the server's address as `address`."""
    variables = {
        "REPROBOT_DATA_DIR": str(tmp_path_factory.mktemp("data")),
        "REPROBOT_CACHE_DIR": str(cache_dir),
        "REPROBOT_INDEX_URL": package_index.url,
        "REPROBOT_TORCH_CPU_INDEX_URL": "off",
        "REPROBOT_OPEN_PACKAGES": "gadget",
        "REPROBOT_ENCODER": "off",
        "REPROBOT_PYTHONS": PYTHON,
    }
    with serving(variables) as (_, client):
        client.address = str(client.base_url).removesuffix("/api/v1/")
        yield client
