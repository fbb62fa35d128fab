"""A progress bar with the time left, for terminals and notebooks."""

import multiprocessing
import sys
from typing import Any

from tqdm import tqdm


def in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class _NotebookLine:
    """One line of output that rewrites itself. Unlike a widget, its last state is saved."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import Pretty, display

        self.handle, self.wrap = display(Pretty(" "), display_id=True), Pretty

    def write(self, text: str) -> None:
        if text.strip():
            self.handle.update(self.wrap(text.strip()))


def progress_bar(description: str, total: int, **options: Any) -> tqdm:
    if multiprocessing.current_process().name != "MainProcess":  # a study has one bar for them all
        options["disable"] = True
    if in_notebook() and not options.get("disable"):
        options = {"file": _NotebookLine(), "ncols": 100} | options
    return tqdm(desc=description, total=total, mininterval=0.5, **options)
