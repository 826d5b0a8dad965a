"""The operator's settings, read from `REPROBOT_*` variables. `docs/settings.md` describes each."""

import json
import os
import re
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from packaging.utils import canonicalize_name
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.domain.rate import Rate, parse_rate


def _split(value: object) -> object:
    return tuple(value.replace(",", " ").split()) if isinstance(value, str) else value


def _rate(value: object) -> object:
    return parse_rate(value) if isinstance(value, str) else value


def _repositories(value: object) -> object:
    """From JSON, or from `name=location` pairs."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = json.loads(value)
    elif isinstance(value, str):
        pairs = [each.partition("=") for each in value.replace(",", " ").split()]
        if not all(location and re.fullmatch(r"[\w.-]+", name) for name, _, location in pairs):
            raise ValueError("Give each as NAME=PATH or NAME=URL")
        value = {name: location for name, _, location in pairs}
    return {canonicalize_name(name): each for name, each in value.items()} if isinstance(value, dict) else value


def _default_cache_dir() -> Path:
    # Runs drop root, and then cannot read below root's home folder.
    return Path("/var/cache/reprobot") if os.geteuid() == 0 else platformdirs.user_cache_path("reprobot")


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
_Minor = Annotated[str, Field(pattern=r"^3\.([7-9]|[1-9][0-9])$")]
Pythons = Annotated[tuple[_Minor, ...], NoDecode, BeforeValidator(_split)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Size = Annotated[ByteSize, Field(gt=0)]
Limit = Annotated[Rate | None, NoDecode, BeforeValidator(_rate)]
_Network = Annotated[str, AfterValidator(lambda text: str(ip_network(text)))]
Networks = Annotated[tuple[_Network, ...], NoDecode, BeforeValidator(_split)]
Repositories = Annotated[dict[str, str], NoDecode, BeforeValidator(_repositories)]
_GIB = 2**30


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REPROBOT_", env_ignore_empty=True, frozen=True)

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("reprobot"))
    cache_dir: Folder = Field(default_factory=_default_cache_dir)
    database_url: str | None = None
    broker_url: str | None = None
    public_url: str | None = None
    log_format: Literal["text", "json"] = "text"

    anonymous: bool = True
    anonymous_rate: Limit = Rate(120, "hour")
    key_rate: Limit = None
    match_rate: Limit = Rate(300, "minute")
    trusted_proxies: Networks = ("127.0.0.1", "::1")
    queue_limit: PositiveInt = 20_000
    retention_days: Annotated[int, Field(gt=0, le=36_500)] | None = None

    worker_threads: PositiveInt = 2
    parallel_runs: PositiveInt = Field(default_factory=lambda: os.cpu_count() or 1)
    spread_runs: NonNegativeInt = 3
    slice_seconds: PositiveFloat = 60
    lease_seconds: PositiveFloat = 60
    max_attempts: PositiveInt = 3
    retry_seconds: PositiveFloat = 5
    sweep_seconds: PositiveFloat = 5

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"

    index_url: str = "https://pypi.org/simple"
    torch_cpu_index_url: str = "https://download.pytorch.org/whl/cpu"
    nightly_indexes: Names = ()
    repositories: Repositories = Field(default_factory=dict)
    watch_seconds: NonNegativeFloat = 3600
    stall_seconds: PositiveFloat = 90
    wheel_dir: Folder | None = None
    open_packages: Names = ()
    import_overrides: dict[str, str] = Field(default_factory=dict)
    pythons: Pythons = ("3.7", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14")
    python_dirs: Names = ()
    model_hub: str = "https://huggingface.co"
    model_size: Size = ByteSize(2 * _GIB)
    build_seconds: PositiveFloat = 300
    cache_size: Size = ByteSize(40 * _GIB)

    sandbox: Literal["bubblewrap", "docker"] = "bubblewrap"
    docker_image: str = "reprobot-sandbox"
    docker_runtime: str | None = None
    docker_cache_volume: str | None = None
    gpus: Names = ()
    run_seconds: PositiveFloat = 120
    run_memory: Size = ByteSize(4 * _GIB)
    run_processes: PositiveInt = 512
    run_disk: Size = ByteSize(_GIB)
    run_output: Size = ByteSize(64 * 1024)

    budget_runs: PositiveInt = 120
    budget_seconds: PositiveFloat = 900
    budget_download: Size = ByteSize(12 * _GIB)
    budget_disk: Size = ByteSize(24 * _GIB)

    @property
    def default_database(self) -> Path:
        """The SQLite file that is used where there is no `database_url`."""
        return self.data_dir / "reprobot.db"
