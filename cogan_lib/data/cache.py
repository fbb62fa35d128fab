"""Decode a source once, into a file that training maps into memory. Interrupted work resumes."""

import hashlib
import json
import math
import os
import shutil
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from cogan_lib.data.dataset import Dataset
from cogan_lib.data.sources import Entry, class_names, open_source
from cogan_lib.files import atomic, data_home
from cogan_lib.progress import progress_bar

VERSION = 2  # raise it when a decoder's output changes
CHUNK_FILES, CHUNK_BYTES = 256, 64 * 2**20
Decoder = Callable[[bytes], np.ndarray]


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _signature(path: Path, suffixes: Collection[str]) -> str:
    """Changes whenever the source does."""
    if path.is_file():
        with path.open("rb") as file:  # a zip ends in its list of names and checksums
            file.seek(max(path.stat().st_size - 2**24, 0))
            tail = hashlib.sha256(file.read()).hexdigest()
        return _digest(path.stat().st_size, path.stat().st_mtime_ns, tail)
    with open_source(path, suffixes) as entries:
        return _digest(sorted((entry.name, entry.size, entry.changed) for entry in entries))


def _write_json(path: Path, value: dict[str, Any]) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value), encoding="utf-8")


def _chunks(entries: list[Entry]) -> Iterator[list[Entry]]:
    chunk, size = [], 0
    for entry in entries:
        chunk.append(entry)
        size += entry.size
        if len(chunk) == CHUNK_FILES or size > CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _attempt(work: Callable[[], Any], *fatal: type[Exception]) -> Any:
    """The result, or why there is none. Decoders raise all sorts on a damaged file."""
    try:
        return work()
    except Exception as error:
        if isinstance(error, (MemoryError, *fatal)):
            raise
        return str(error) or type(error).__name__


def _decode_all(
    folder: Path, entries: list[Entry], decoder: Decoder, row_bytes: int
) -> dict[str, str]:
    """Write each file's sample at its place in name order. Returns the failures, with reasons."""
    rows = {name: row for row, name in enumerate(sorted({entry.name for entry in entries}))}
    journal, store = folder / "journal.json", folder / "decoded.bin"
    state: dict[str, Any] = {"done": 0, "failed": {}}
    if journal.exists():
        state = json.loads(journal.read_text(encoding="utf-8"))
    store.touch()

    def decode(content: bytes | str) -> np.ndarray | str:
        return content if isinstance(content, str) else _attempt(lambda: decoder(content))

    with (
        store.open("rb+") as file,
        ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool,
        progress_bar("Decoding", len(entries), initial=state["done"], unit="file") as bar,
    ):
        for chunk in _chunks(entries[state["done"] :]):
            # A locked file or an unplugged drive may come back, so that isn't stored as a failure.
            samples = pool.map(decode, (_attempt(entry.read, OSError) for entry in chunk))
            for entry, sample in zip(chunk, samples, strict=True):
                if isinstance(sample, str):
                    state["failed"][entry.name] = sample
                else:
                    file.seek(rows[entry.name] * row_bytes)
                    file.write(sample.tobytes())
                bar.update()
            file.flush()
            os.fsync(file.fileno())
            state["done"] += len(chunk)
            _write_json(journal, state)
    return dict(state["failed"])


def _build(
    folder: Path,
    entries: list[Entry],
    class_of: dict[str, str],
    decoder: Decoder,
    row_bytes: int,
    skipped: list[str],
) -> None:
    failed = _decode_all(folder, entries, decoder, row_bytes)
    failed |= dict.fromkeys(skipped, "export it as JPEG or PNG first")
    names = sorted({entry.name for entry in entries})
    failed |= {name: "not in a class folder" for name in names if not class_of[name]}
    if failed:  # close the gaps, in a copy so that an interruption loses nothing
        with (folder / "decoded.bin").open("rb") as old, (folder / "kept.bin").open("wb") as new:
            for name in names:
                row = old.read(row_bytes)
                new.write(b"" if name in failed else row)
    kept = {name: class_of[name] for name in names if name not in failed}
    _write_json(folder / "index.json", {"classes": kept, "failed": failed})
    if failed:
        (folder / "decoded.bin").unlink()


def load_cached(
    path: str | Path,
    suffixes: Collection[str],
    shape: tuple[int, ...],
    decoder: Decoder,
    *,
    settings: object,
    keep: Callable[[str, str], bool] = lambda name, class_name: True,
    unreadable: tuple[str, ...] = (),
) -> Dataset:
    """A source's decoded files. `settings` must name all that `decoder` and `keep` depend on.

    Files with an `unreadable` ending are named as left out, without being read.
    """
    path = Path(path).expanduser().resolve()
    signature = _signature(path, [*suffixes, *unreadable])
    slot = data_home() / "decoded" / _digest(VERSION, str(path), shape, settings)
    folder = slot / signature
    slot.mkdir(parents=True, exist_ok=True)
    with FileLock(slot / "lock"):
        if not (folder / "index.json").exists():
            for outdated in set(slot.glob("*/")) - {folder}:
                shutil.rmtree(outdated, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            with open_source(path, [*suffixes, *unreadable]) as found:
                skipped = [entry.name for entry in found if entry.name.lower().endswith(unreadable)]
                entries = [entry for entry in found if not entry.name.lower().endswith(unreadable)]
                names = [entry.name for entry in entries]
                class_of = dict(zip(names, class_names(names), strict=True))
                wanted = [entry for entry in entries if keep(entry.name, class_of[entry.name])]
                if not wanted:
                    raise ValueError(f"{path} holds no matching {' or '.join(suffixes)} files.")
                _build(folder, wanted, class_of, decoder, math.prod(shape), skipped)
        index = json.loads((folder / "index.json").read_text(encoding="utf-8"))

    failed, count = index["failed"], len(index["classes"])
    reasons = "".join(f"\n  {name}: {reason}" for name, reason in list(failed.items())[:50])
    if len(failed) > 50:
        reasons += f"\n  All are listed in {folder / 'index.json'}."
    if count < 2:
        shutil.rmtree(folder, ignore_errors=True)  # so that a missing plugin can be put right
        raise ValueError(f"{path} has {count} usable files, and a data set needs two.{reasons}")
    if failed:
        warnings.warn(f"Left out {len(failed)} of the files in {path.name}:{reasons}", stacklevel=3)
    store = folder / ("kept.bin" if failed else "decoded.bin")
    data = np.memmap(store, np.uint8, mode="c", shape=(count, *shape))  # edits stay in memory
    classes, labels = np.unique(list(index["classes"].values()), return_inverse=True)
    tensors = torch.from_numpy(data), torch.from_numpy(labels)
    return Dataset(*tensors, classes.tolist(), path.name, files=list(index["classes"]))
