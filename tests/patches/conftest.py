import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from app.matching import Matcher
from app.settings import Settings
from tests.patches.labs import OwnPackagesLab
from tests.sandbox.host_files import copy_interpreter


@pytest.fixture(scope="session")
def own_settings():
    with tempfile.TemporaryDirectory(prefix="patch-tests-") as folder:
        Path(folder).chmod(0o755)
        yield Settings(sandbox="bubblewrap", encoder="off", cache_dir=Path(folder))


@pytest.fixture(scope="module")
def own_lab(own_settings):
    interpreter = own_settings.cache_dir / "python"
    if not interpreter.exists():
        copy_interpreter(interpreter)
    with closing(OwnPackagesLab(interpreter, own_settings)) as lab:
        yield lab


@pytest.fixture(scope="session")
def shipped_matcher(own_settings):
    return Matcher(own_settings)
