"""Downloads that are checked, and that give up quickly when there is no network."""

import contextlib
import threading
from collections.abc import Sequence
from pathlib import Path

import pooch
import requests

from cogan_lib.progress import progress_bar

PATIENCE_SECONDS = 4.0


class UnavailableError(OSError):
    """A data set isn't on this machine and can't be fetched."""


def answers(url: str) -> bool:
    """Asked in a thread, because no time-out covers a name look-up that hangs."""
    answered = threading.Event()

    def ask() -> None:
        with contextlib.suppress(requests.RequestException):
            requests.head(url, timeout=PATIENCE_SECONDS)
            answered.set()

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(PATIENCE_SECONDS)
    return answered.is_set()


def download(urls: Sequence[str], checksum: str | None, folder: Path) -> Path:
    """Fetch one file from the first address that has it. A wrong checksum leaves nothing behind."""
    pooch.get_logger().setLevel("WARNING")
    problems = []
    for url in urls:
        name = url.rpartition("/")[2]
        if not answers(url):
            problems.append(f"{url} doesn't answer")
            continue
        try:
            with progress_bar(name, 1, unit="B", unit_scale=True) as bar:
                fetch = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=30)
                return Path(pooch.retrieve(url, checksum, name, folder, downloader=fetch))
        except (requests.RequestException, ValueError) as error:
            problems.append(f"{url}: {error}")
    raise UnavailableError("; ".join(problems))
