"""A folder, a zip and a tar, read alike. Archives are never unpacked, so they write nothing."""

import os
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

MAX_FILE_BYTES = 512 * 2**20
MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES = 64 * 2**30, 2_000_000  # unpacked
SPLITS = {"train", "test", "val", "valid", "validation"}


@dataclass(frozen=True)
class Entry:
    name: str  # relative, with forward slashes
    size: int
    reader: Callable[[], bytes]
    changed: int = 0

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise ValueError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB a file")
        return self.reader()


def _hidden(part: str) -> bool:
    return part.startswith(".") or part in ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN")


def _walk(root: Path) -> Iterator[Entry]:
    for folder, folders, files in os.walk(root, followlinks=True):
        here = Path(folder).resolve()  # a link back to a parent would never end
        folders[:] = [
            f for f in folders if not _hidden(f) and not here.is_relative_to((here / f).resolve())
        ]
        prefix = Path(folder).relative_to(root).as_posix()
        for file in files:
            path = Path(folder, file)
            if path.is_file():
                stat = path.stat()
                yield Entry(f"{prefix}/{file}", stat.st_size, path.read_bytes, stat.st_mtime_ns)


def _read_tar(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    file = archive.extractfile(member)
    return file.read() if file else b""


def _open_zip(path: Path) -> zipfile.ZipFile:
    """macOS and Linux write UTF-8 names without saying so. The format's own default is cp437."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


@contextmanager
def _everything(path: Path) -> Iterator[Iterator[Entry]]:
    if path.is_dir():
        yield _walk(path)
    elif not path.exists():
        raise FileNotFoundError(f"There is no file or folder named {path}.")
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            yield (Entry(m.name, m.size, partial(_read_tar, tar, m)) for m in tar if m.isfile())
    elif zipfile.is_zipfile(path):
        with _open_zip(path) as archive:
            members = (m for m in archive.infolist() if not m.is_dir())
            yield (Entry(m.filename, m.file_size, partial(archive.read, m)) for m in members)
    else:
        with path.open("rb") as file:
            page = b"<html" in file.read(2048).lower()
        raise ValueError(
            f"{path} is a web page, not an archive. A download site sends one when its quota is "
            "used up or it wants you to sign in. Download the file again in a browser."
            if page
            else f"{path} is not a folder, a zip or a tar. If it was downloaded, it may be cut off."
        )


@contextmanager
def open_source(path: Path, suffixes: Collection[str]) -> Iterator[list[Entry]]:
    """The visible files with these endings, in the order that is quickest to read."""
    try:
        with _everything(path) as found:
            entries, total, packed = [], 0, path.is_file()
            for count, entry in enumerate(found, start=1):
                total += entry.size  # as declared, so this stops before a tar is read any further
                if packed and (total > MAX_ARCHIVE_BYTES or count > MAX_ARCHIVE_FILES):
                    raise ValueError(
                        f"{path} unpacks to more than the limit of {MAX_ARCHIVE_BYTES >> 30} GiB "
                        f"or {MAX_ARCHIVE_FILES:,} files."
                    )
                name = PurePosixPath(unicodedata.normalize("NFC", entry.name.replace("\\", "/")))
                if name.suffix.lower() in suffixes and not any(map(_hidden, name.parts)):
                    entries.append(Entry(str(name), entry.size, entry.reader, entry.changed))
            yield entries
    except (EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged or cut off ({error}).") from error


def class_names(names: list[str]) -> list[str]:
    """Each file's class: its first folder below any wrapping ones, `train` and `test` aside.

    A file that lies beside the class folders gets "".
    """
    paths = [tuple(name.split("/")[:-1]) for name in names]
    # Beside "bus" and "car", "train" is a class and not a split.
    with_classes = {p[:i] for p in set(paths) for i in range(len(p)) if p[i].lower() not in SPLITS}
    folders = [[part for i, part in enumerate(p) if p[:i] in with_classes] for p in paths]
    depth = 0
    while True:
        below = [parts[depth] for parts in folders if len(parts) > depth]
        if len(set(below)) > 1:
            return [parts[depth] if len(parts) > depth else "" for parts in folders]
        if len(below) <= len(folders) / 2:  # most files lie at this depth: one class
            deepest = max(folders, key=len, default=[])
            return [deepest[depth - 1] if depth else "all"] * len(names)
        depth += 1
