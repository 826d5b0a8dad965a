"""What a run sees of the operator's Python."""

import os
import shutil

import pytest

from app.domain.environment import Lock
from app.domain.program import Program
from app.settings import Settings
from tests.package_index import PYTHON
from workers.environments.interpreters import bare_copy, find_interpreters

LOOK = Program("""\
import glob, json, os, sys
library = os.path.dirname(os.__file__)
print(glob.glob(library + "/site-packages/*"), "sitecustomize" in sys.modules, os.access(library, os.W_OK))
""")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return bare_copy(find_interpreters(Settings())[PYTHON], tmp_path_factory.mktemp("original"), may_mount=False)


@pytest.fixture
def library(installed, tmp_path):
    """That of an installation below a private folder, with a package of the operator's."""
    (tmp_path / "home").mkdir(mode=0o700)
    [os_module] = shutil.copytree(installed, tmp_path / "home" / "python", symlinks=True).glob("lib*/python*/os.py")
    (os_module.parent / "site-packages").mkdir()
    (os_module.parent / "site-packages" / "secrets_of_ours.py").touch()
    return os_module.parent


@pytest.mark.parametrize(
    ("change", "is_copied"),
    [
        (lambda library: None, False),
        (lambda library: (library / "json" / "decoder.py").chmod(0o600), True),
        (lambda library: (library / "json").chmod(0o700), True),
        (lambda library: (library / "sitecustomize.py").touch(), True),
        (lambda library: os.symlink(library / "os.py", library / "elsewhere.py"), True),
    ],
    ids=["as installed", "private file", "private folder", "customised", "link"],
)
def test_standard_library_is_copied_only_if_need_be_and_shows_nothing_of_the_operators(
    library, lab_with, tmp_path, change, is_copied
):
    change(library)
    lab = lab_with(cache_dir=tmp_path / "cache", python_dirs=(str(library.parents[1]),), pythons=(PYTHON,))
    assert lab.execute(LOOK, Lock(PYTHON), 60).output == "[] False False\n"
    assert any(tmp_path.glob("cache/interpreters/*/lib*/python*/os.py")) is is_copied
