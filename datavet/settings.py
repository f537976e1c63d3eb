"""Settings from the environment and `.env`, and the places where files live."""

import os
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

import platformdirs
from dotenv import dotenv_values
from pydantic import Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from datavet.errors import InputError

PACKAGE = Path(__file__).resolve().parent


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DATAVET_", env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("datavet", appauthor=False))
    cache: Path | None = None
    ledgers: Path | None = None
    history: Path | None = None
    max_cache_mb: int = Field(default=10_000, ge=0)
    model: str | None = None
    model_url: str | None = None
    max_cost: float | None = Field(default=None, ge=0)
    send_values: bool = True
    sandbox: bool = True
    share_values_with_prefect: bool = False
    strict: bool = False
    memory_mb: int = Field(default=1_400, ge=100)
    max_file_mb: PositiveInt = 20_000
    max_unpacked_mb: PositiveInt = 20_000
    max_unpack_ratio: PositiveInt = 200
    max_in_memory_mb: PositiveInt = 500
    max_copied_rows: PositiveInt = 200_000
    max_columns: PositiveInt = 10_000
    max_cell_chars: PositiveInt = 1_000_000
    max_nesting: int = Field(default=50, ge=1, le=500)
    max_ocr_pages: int = Field(default=500, ge=0)
    ocr_languages: str | None = None


def check_spelling() -> None:
    """Raise `InputError` for a `DATAVET_` variable that is a near miss, so a mistyped setting is not ignored."""
    known = [f"DATAVET_{name.upper()}" for name in Settings.model_fields]
    for name in (*os.environ, *dotenv_values(".env")):
        if name.startswith("DATAVET_") and name not in known and (meant := get_close_matches(name, known, cutoff=0.9)):
            raise InputError(f"There is no setting {name}. Did you mean {meant[0]}?")


def settings() -> Settings:
    """Return the current settings. Raises `InputError` if one is not valid."""
    file = Path(".env")
    return _settings(tuple(os.environ.items()), file.read_bytes() if file.is_file() else None)


@lru_cache(maxsize=1)
def _settings(environment: tuple[tuple[str, str], ...], dotenv: bytes | None) -> Settings:
    """The arguments are the cache's key. Reading the settings takes milliseconds, and every stored file asks."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"DATAVET_{str(first['loc'][0]).upper()} is not valid: {first['msg']}.") from None


def private_folder(name: str) -> Path:
    """Return a subfolder of `DATAVET_HOME`. A missing one is created, readable by its owner only."""
    return _created(settings().home, name)


def cache_folder(part: str) -> Path:
    """Return the folder of one part of the cache, which is in `DATAVET_HOME` unless `DATAVET_CACHE` is set."""
    current = settings()
    return _created(current.cache or current.home, part)


def ledger_folder() -> Path:
    """Return the folder of research's ledgers, which is in `DATAVET_HOME` unless `DATAVET_LEDGERS` is set."""
    folder = settings().ledgers
    return _created(folder.parent, folder.name) if folder else private_folder("ledgers")


def history_folder() -> Path:
    """Return the folder of the histories of `apply`, which is in `DATAVET_HOME` unless `DATAVET_HISTORY` is set."""
    folder = settings().history
    return _created(folder.parent, folder.name) if folder else private_folder("history")


def _created(parent: Path, name: str) -> Path:
    folder = parent.expanduser().resolve() / name
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}. Set DATAVET_HOME elsewhere.") from None
    return folder


def bundled(relative: str) -> Path:
    """Return the path of a file that ships with datavet: inside the installed package, or beside a checkout's."""
    installed = PACKAGE / "_bundled"
    return (installed if installed.is_dir() else PACKAGE.parent) / relative
