"""Run the course with nothing but Python: `python run.py lab`, `python run.py test`, ...

Makes `.venv` beside this file, installs the project into it when needed, and runs `cogan ARGS`.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def module(*arguments: str, cwd: Path | None = None) -> None:
    """Run a module in the environment, and stop if it fails."""
    with subprocess.Popen([PYTHON, "-m", *arguments], cwd=cwd) as process:
        while process.poll() is None:
            with contextlib.suppress(KeyboardInterrupt):  # it gets Ctrl-C too, and saves first
                process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def install() -> None:
    stamp, wanted = VENV / "installed", os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv. The first time, this takes a few minutes.", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    module("pip", "install", "--editable", ".[test]", cwd=ROOT)
    stamp.write_bytes(wanted)


def test() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(COGAN_SCALE="smoke", COGAN_DATA=str(Path(scratch, "data")))
        os.environ["COGAN_RUNS"] = str(Path(scratch, "runs"))
        module("ruff", "check", cwd=ROOT)
        module("ruff", "format", "--check", cwd=ROOT)
        module("mypy", cwd=ROOT)
        module("pytest", "-q", cwd=ROOT)
        module("pytest", "-q", "--nbval-lax", "--nbval-current-env", "notebooks", cwd=ROOT)
        del os.environ["COGAN_RUNS"]  # so that papermill trains afresh
        module("cogan_lib", "course", "--out", str(Path(scratch, "course")))


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this file must start on any Python)
        sys.exit("The course needs Python 3.11 or newer.")
    install()
    if sys.argv[1:2] == ["test"]:
        test()
    else:
        module("cogan_lib", *sys.argv[1:])
