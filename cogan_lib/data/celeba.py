"""CelebA's faces, and the lists that give their attributes and splits."""

import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from cogan_lib.data.archives import CELEBA
from cogan_lib.data.dataset import Dataset
from cogan_lib.data.images import load_images
from cogan_lib.files import atomic

if TYPE_CHECKING:
    import pandas as pd

SPLITS = ("train", "valid", "test")
LISTS = {"attributes": "list_attr_celeba", "partition": "list_eval_partition"}
MAX_LIST_BYTES, MAX_ATTRIBUTES = 2**28, 8
ROW = re.compile(r"^[ \t]*(?:\d+[ \t]+)?\S*?(\d+)\.(?:jpe?g|png)[ \t]+(.*)$", re.I | re.M)
PICTURE_HEADING = re.compile(r"im(age|g)|file|pic|photo|path|name|id|index|unnamed|[#0]$", re.I)


def read_list(path: Path) -> "pd.DataFrame":
    """Either list, as published or as a CSV, indexed by picture number. Attributes are 0 or 1."""
    import pandas as pd

    if path.stat().st_size > MAX_LIST_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_LIST_BYTES >> 20} MiB.")
    text = path.read_text("utf-8-sig", "replace").translate(str.maketrans(",;|\"'", "     "))
    if not (first := ROW.search(text)):
        raise ValueError(f"{path} has no UTF-8 rows that start with a name: '000001.jpg -1 1 …'.")
    if odd := ROW.sub("", text[first.start() :]).strip():
        raise ValueError(f"{path} has a row with no picture's name: {odd.splitlines()[0][:60]!r}.")
    width = len(first[2].split())
    heading = text[: first.start()].strip().rpartition("\n")[2].split()
    names = heading[-width:] if width > 1 else ["partition"]
    rows = ROW.findall(text)
    spare = heading[:-width] if width > 1 else []  # any but the picture's would shift the names
    if len(set(names)) != width or not all(map(PICTURE_HEADING.match, spare)):
        raise ValueError(f"{path} needs one name above each of the {width} values in a row.")
    if short := [int(number) for number, values in rows if len(values.split()) != width]:
        raise ValueError(f"In {path}, the row of picture {short[0]} doesn't have {width} values.")
    body = io.StringIO("\n".join(values for _, values in rows))
    table = pd.read_csv(body, sep=r"\s+", names=names).set_axis([int(number) for number, _ in rows])
    allowed = (0, 1, 2) if width == 1 else (-1, 0, 1)
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
    if (bad := ~numbers.isin(allowed).all(axis=1) | table.index.duplicated()).any():
        raise ValueError(
            f"In {path}, picture {bad.idxmax()} is listed twice or has a value outside {allowed}."
        )
    return numbers.clip(lower=0).astype("int8")


def import_list(path: Path) -> None:
    table = read_list(path.expanduser())
    kind = "partition" if "partition" in table else "attributes"
    with atomic(CELEBA.folder / f"{kind}.csv") as partial:
        table.to_csv(partial)


def _rows(kind: str, faces: Dataset) -> "pd.DataFrame":
    import pandas as pd

    if not (path := CELEBA.folder / f"{kind}.csv").exists():
        raise ValueError(f"Import CelebA's list first: cogan data celeba {LISTS[kind]}.txt")
    table = pd.read_csv(path, index_col=0)
    numbers = [int(stem) if (stem := Path(name).stem).isdecimal() else -1 for name in faces.files]
    if (absent := ~pd.Index(numbers).isin(table.index)).any():
        raise ValueError(f"{faces.files[absent.argmax()]} isn't in the imported {LISTS[kind]}.")
    return table.loc[numbers]


def load_celeba(
    size: int = 64, attributes: Sequence[str] = (), split: str | None = None
) -> Dataset:
    """The imported faces, with a class for each combination of `attributes` that occurs."""
    if split not in (None, *SPLITS) or len(attributes) > MAX_ATTRIBUTES:
        raise ValueError(f"Need a split among {SPLITS}, and {MAX_ATTRIBUTES} attributes at most.")
    faces = load_images(CELEBA.find(), size, crop=True)
    if split:
        keep = torch.tensor(
            _rows("partition", faces)["partition"].to_numpy() == SPLITS.index(split)
        )
        files = list(itertools.compress(faces.files, keep.tolist()))
        faces = replace(faces, data=faces.data[keep], labels=faces.labels[keep], files=files)
    if attributes:
        table = _rows("attributes", faces)
        if unknown := [name for name in attributes if name not in table]:
            raise ValueError(f"No attribute {unknown[0]!r}. They are: {', '.join(table)}.")
        found, labels = torch.tensor(table[list(attributes)].to_numpy()).unique(
            dim=0, return_inverse=True
        )
        classes = [
            ", ".join("not " * (not has) + name for name, has in zip(attributes, row, strict=True))
            for row in found.tolist()
        ]
        faces = replace(faces, labels=labels, classes=classes)
    return replace(faces, name="CelebA" + f" ({len(faces):,} faces)" * (len(faces) != 202_599))
