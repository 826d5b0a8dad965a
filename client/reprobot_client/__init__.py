"""The `repro` command and the `%repro` magic. It needs only the standard library of Python 3.8."""

from typing import Any


def load_ipython_extension(shell: Any) -> None:
    from reprobot_client.notebook import Notebook

    Notebook(shell).register()
