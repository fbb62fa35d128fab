"""Finding the notebooks, and copying them for someone to work in."""

import json
from pathlib import Path

from cogan_lib.files import course_home

FIRST = "00_start_here.ipynb"


def notebooks_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def working_course() -> Path:
    """The working folder if it holds a copy of the course, or else the original."""
    return Path.cwd() if Path(FIRST).exists() else course_home()


def copy_course(folder: Path, student: bool = False) -> tuple[list[str], list[str]]:
    """Returns the names written, and those left alone because they were already there."""
    folder.mkdir(parents=True, exist_ok=True)
    written, kept = [], []
    for source in notebooks_in(course_home()):
        notebook = json.loads(source.read_bytes())
        if student:
            cells = notebook["cells"]
            cells[:] = [
                cell for cell in cells if "solution" not in cell["metadata"].get("tags", [])
            ]
        try:
            with (folder / source.name).open("x", encoding="utf-8", newline="\n") as file:
                file.write(json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
            written.append(source.name)
        except FileExistsError:
            kept.append(source.name)
    return written, kept
