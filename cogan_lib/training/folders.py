"""Which folder a run belongs in, and whether it may carry on from what is there."""

import hashlib
import itertools
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cogan_lib.files import PACKAGE, atomic, runs_home
from cogan_lib.training import store
from cogan_lib.training.recipe import Recipe

LOCK = ".lock"
TRAINING_CODE = ("layers.py", "networks/*.py", "methods/*.py", "training/*.py", "data/dataset.py")


def _code_on_disk() -> str:
    paths = (path for pattern in TRAINING_CODE for path in sorted(PACKAGE.glob(pattern)))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


_CODE_AT_IMPORT = _code_on_disk()


def library_code() -> str:
    """Names the running code. After an edit that is the old or, with autoreload, the new."""
    return "+".join(sorted({_CODE_AT_IMPORT, _code_on_disk()}))


def _identity(card: store.Card) -> store.Card:
    return card["settings"] | {"seed": card["seed"], "data": card["data"]}


def differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if isinstance(old, list) and isinstance(new, list) and old and isinstance(old[0], dict):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif old != new:
        yield f"{name} was {old!r} and is now {new!r}"


def choose_folder(recipe: Recipe, card: store.Card, steps: int, resume: bool) -> Path:
    """A folder named after all that decides the result, so any change leads to another one."""
    facts = json.dumps([_identity(card), card["code"]], sort_keys=True)
    name = re.sub(r"\W+", "-", recipe.name)[:40]
    stem = f"{name}-{hashlib.sha256(facts.encode()).hexdigest()[:10]}"
    if recipe.has_own_code:  # it may have been edited, and we can't tell
        folders = (runs_home() / f"{stem}-try{n}" for n in itertools.count(1))
        earlier = sorted(runs_home().glob(f"{stem}-try*"), key=lambda f: (len(f.name), f.name))
        if resume and earlier:
            return earlier[-1]
        return next(f for f in itertools.islice(folders, len(earlier), None) if not f.exists())
    return runs_home() / f"{stem}-{steps}"


def adopt_shorter_run(folder: Path, steps: int) -> None:
    """Start a new chosen folder from a copy of the furthest run that only differs in `steps`."""
    if (folder / store.CHECKPOINT).exists():
        return
    siblings = folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*/{store.CHECKPOINT}")
    reached = {store.read(path)[0]["step"]: path.parent for path in siblings}
    if best := max((step for step in reached if step <= steps), default=0):
        skip = shutil.ignore_patterns(".*", store.CHECKPOINT)
        shutil.copytree(reached[best], folder, ignore=skip, dirs_exist_ok=True)
        with atomic(folder / store.CHECKPOINT) as partial:
            shutil.copyfile(reached[best] / store.CHECKPOINT, partial)


def check_free(folder: Path) -> None:
    """A run writes files of its own, so it only goes where there are none to lose."""
    if folder.is_file() or (not (folder / store.CHECKPOINT).exists() and any(folder.glob("[!.]*"))):
        raise FileExistsError(f"{folder} holds other files and no run. Choose an empty folder.")


def check_resumable(folder: Path, recipe: Recipe, card: store.Card, resume: bool) -> None:
    saved, _ = store.read(folder / store.CHECKPOINT)
    added_since = {"average": 0.0, "typical": 1.0}  # what runs saved without these settings did
    if changes := list(differences(added_since | _identity(saved), _identity(card))):
        raise ValueError(
            f"{folder} holds a different run: {'; '.join(changes)}. Choose another folder."
        )
    if not resume and (recipe.has_own_code or saved.get("code") != card["code"]):
        code = "your own code, which may have" if recipe.has_own_code else "library code that has"
        raise ValueError(
            f"{folder} was trained by {code} changed since. Choose another folder, or carry on "
            "anyway with resume=True (--resume on the command line)."
        )
