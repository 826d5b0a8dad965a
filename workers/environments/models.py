"""Public models from the operator's hub, laid out as Hugging Face's clients look for them offline."""

import logging
import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from app.settings import Settings
from workers.environments.files import exclusive, files_under, make_folder, scratch
from workers.environments.resolutions import Resolutions
from workers.sandbox.protocol import Mount
from workers.stalls import waiting_for

_log = logging.getLogger(__name__)

MODELS_DIR = "/models"
OFFLINE = {
    **dict.fromkeys(("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), MODELS_DIR),
    **dict.fromkeys(("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"), "1"),
}

_PATH = re.compile(r"(?!onnx|openvino|coreml)(?:\w[\w.-]{0,80}/)?\w[\w.-]{0,120}", re.ASCII)
_TEXT = (".json", ".txt", ".model", ".spm", ".jinja", ".yaml", ".tiktoken")
_MAX_FILES = 100
_SHARE_OF_THE_CACHE = 0.2
# A model that was asked for since then may be mounted.
_IN_USE_SECONDS = 3600


class Models(NamedTuple):
    mounts: tuple[Mount, ...] = ()
    downloaded_bytes: int = 0


class ModelStore:
    """No token is sent, so a report cannot reach the operator's private models. No code is fetched."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._root = settings.cache_dir / "models"
        self._refusals = Resolutions(settings.cache_dir)

    def provide(self, names: Sequence[str]) -> Models:
        """Those that can be had within the budget for one program. The run of a script that lacks one says so."""
        mounts, downloaded, room = [], 0, int(self._settings.model_size)
        for name in names if self._settings.model_hub != "off" else ():
            folder = self._root / f"models--{name.replace('/', '--')}"
            with exclusive(self._settings.cache_dir, f"model/{folder.name}"):
                is_new = not folder.exists() and self._fetch(name, folder, room)
                if folder.exists() and (size := _size(folder)) <= room:
                    os.utime(folder)
                    mounts.append(Mount(folder, f"{MODELS_DIR}/{folder.name}"))
                    room, downloaded = room - size, downloaded + size * is_new
        return Models(tuple(mounts), downloaded)

    def _fetch(self, name: str, folder: Path, room: int) -> bool:
        import httpx

        question = ("model", self._settings.model_hub, name, room)
        if self._refusals.recall(question, None):
            return False
        try:
            with scratch(self._settings.cache_dir) as draft, waiting_for(f"the model {name}"):
                self._download(name, make_folder(draft / "model"), room)
                self._make_room(_size(draft / "model"))
                (draft / "model").rename(folder)
        except (httpx.HTTPError, ValueError) as error:
            _log.info("The model %s was not fetched: %s", name, error)
            self._refusals.remember(question, type(error).__name__)
            return False
        return True

    def _download(self, name: str, folder: Path, room: int) -> None:
        import httpx

        hub, seconds = self._settings.model_hub.rstrip("/"), self._settings.stall_seconds
        with httpx.Client(base_url=hub, timeout=seconds, follow_redirects=True) as client:
            answer = client.get(f"/api/models/{name}", params={"blobs": "true"}).raise_for_status()
            model = _Model.model_validate_json(answer.content)
            files = _wanted(model.siblings)
            if len(files) > _MAX_FILES or sum(file.size or 0 for file in files) > room:
                raise ValueError("It is over the size limit.")
            for file in files:
                path = folder / "snapshots" / model.sha / file.rfilename
                make_folder(path.parent)
                with (
                    client.stream("GET", f"/{name}/resolve/{model.sha}/{file.rfilename}") as body,
                    path.open("wb") as copy,
                ):
                    for chunk in body.raise_for_status().iter_bytes():
                        if (room := room - copy.write(chunk)) < 0:
                            raise ValueError("It is over the size limit.")
                path.chmod(0o644)
        (make_folder(folder / "refs") / "main").write_text(model.sha)
        (folder / "refs" / "main").chmod(0o644)

    def _make_room(self, size: int) -> None:
        """The least recently used go."""
        with suppress(FileNotFoundError):
            for folder in sorted(make_folder(self._root).iterdir(), key=os.path.getmtime, reverse=True):
                size += _size(folder)
                is_idle = time.time() - folder.stat().st_mtime > _IN_USE_SECONDS
                if is_idle and size > _SHARE_OF_THE_CACHE * self._settings.cache_size:
                    with scratch(self._settings.cache_dir) as trash:
                        shutil.move(folder, trash)


class _File(BaseModel):
    rfilename: str
    size: int | None = None


class _Model(BaseModel):
    sha: str = Field(pattern=r"^[0-9a-f]{40}$")
    siblings: list[_File]


def _wanted(files: Sequence[_File]) -> list[_File]:
    """Text files and one copy of the weights: safetensors, or else PyTorch's own, which only the sandbox loads."""
    usable = [file for file in files if _PATH.fullmatch(file.rfilename)]
    safe = [file for file in usable if re.search(r"model(?:-\d+-of-\d+)?\.safetensors$", file.rfilename)]
    weights = safe or [file for file in usable if re.search(r"pytorch_model[\w-]*\.bin$", file.rfilename)]
    return [*(file for file in usable if file.rfilename.endswith(_TEXT)), *weights]


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in files_under([folder]))
