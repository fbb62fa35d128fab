"""Where things live on disk, and how to write them without risk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent


def data_home() -> Path:
    """Downloads and decoded data: `COGAN_DATA`, or the user's cache folder."""
    return Path(os.environ.get("COGAN_DATA") or platformdirs.user_cache_dir("cogan")).expanduser()


def runs_home() -> Path:
    """Runs that weren't given a folder: `COGAN_RUNS`, or `runs` in the working folder."""
    return Path(os.environ.get("COGAN_RUNS") or "runs").expanduser()


def course_home() -> Path:
    """The notebooks: beside the package in a clone, inside it in a wheel."""
    inside = PACKAGE / "notebooks"
    return inside if inside.is_dir() else PACKAGE.parent / "notebooks"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to. `path` gets the whole file or stays as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(folder: Path) -> None:
    """Clear away what `atomic` was writing when its process was killed."""
    for path in folder.glob(".partial-*"):
        path.unlink()
