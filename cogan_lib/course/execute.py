"""Run the notebooks through papermill."""

import ast
import hashlib
import sys
import time
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from cogan_lib.course.copies import notebooks_in, working_course
from cogan_lib.course.pages import HEAD, link_pages, write_page

NAMES = ("auto", "flowers", "mnist", "celeba", "modelnet", "chairs")  # these outrank a folder


class _ThisPython(AsyncKernelManager):
    """Starts the running Python, whatever kernels the machine has registered."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])


def _choose(numbers: list[str]) -> list[Path]:
    notebooks = notebooks_in(working_course())
    known = {path.name[:2] for path in notebooks}
    wanted = {number.zfill(2) for number in numbers} or known
    if unknown := wanted - known:
        raise ValueError(f"No notebook {min(unknown)}. There are: {' '.join(sorted(known))}.")
    return [path for path in notebooks if path.name[:2] in wanted]


def _parse(assignment: str) -> tuple[str, Any]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise ValueError(f"Write a parameter as NAME=VALUE, not {assignment!r}.")
    if name in ("dataset", "matlab_file") and text not in NAMES and Path(text).exists():
        return name, str(Path(text).absolute())  # the notebook runs in another folder
    try:
        return name, ast.literal_eval(text.title() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return name, text


def execute(notebook: Path, target: Path, parameters: dict[str, Any]) -> None:
    """Run one notebook in `target`'s folder. An error leaves `target` showing where it stopped."""
    try:
        papermill.execute_notebook(
            notebook,
            target,
            parameters,
            kernel_name="python3",
            kernel_manager_class=_ThisPython,
            cwd=target.parent,
            progress_bar=sys.stderr.isatty(),
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        raise ValueError(f"{target} stopped at {error.ename}: {error.evalue}") from None
    finally:
        if target.exists():
            executed = nbformat.read(target, 4)
            executed.metadata["cogan_sources"] = _sources(executed)
            nbformat.write(executed, target)


def _sources(notebook: nbformat.NotebookNode) -> str:
    return hashlib.sha256(repr([cell.source for cell in notebook.cells]).encode()).hexdigest()


def _is_ours(path: Path) -> bool:
    """Whether a file is an earlier run's output that nobody has edited."""
    if path.suffix == ".html":
        return path.read_bytes().startswith(HEAD.encode())
    notebook = nbformat.read(path, 4)
    return bool(notebook.metadata.get("cogan_sources") == _sources(notebook))


def run_course(numbers: list[str], scale: str, out: Path, assignments: list[str]) -> Path:
    """Returns the index page. Each parameter goes to the notebooks that have it."""
    notebooks, given = _choose(numbers), {"scale": scale} | dict(map(_parse, assignments))
    takes = {notebook: set(papermill.inspect_notebook(notebook)) for notebook in notebooks}
    if unknown := set(given).difference(*takes.values()):
        known = ", ".join(sorted(set().union(*takes.values())))
        raise ValueError(f"No parameter {min(unknown)!r}. These notebooks take: {known}.")
    for target in (out / "index.html", *(out / notebook.name for notebook in notebooks)):
        if target.exists() and not _is_ours(target):
            raise FileExistsError(f"{target} holds someone's work. Move it, or change --out.")
    out.mkdir(parents=True, exist_ok=True)
    for notebook in notebooks:
        started, target = time.perf_counter(), out.resolve() / notebook.name
        execute(notebook, target, {name: given[name] for name in given if name in takes[notebook]})
        write_page(target)
        index = link_pages(notebooks_in(working_course()), out)
        print(f"{notebook.name}: {time.perf_counter() - started:.0f} s", flush=True)
    return index
