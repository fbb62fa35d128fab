"""OFF meshes, as ModelNet ships them, to grids of surface voxels."""

import io
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from cogan_lib.data.cache import load_cached
from cogan_lib.data.dataset import Dataset
from cogan_lib.data.sources import class_names, open_source

# Points this close, in voxels, leave no hole: each spot on a face is within 0.4 of one.
SPACING = 0.5
MAX_SIZE = 256
MAX_POINTS = 2 * 10**9


def read_off(content: bytes) -> np.ndarray:
    """The triangles of an OFF file, as T×3 corners×3 coordinates.

    Not trimesh's reader, which is several times slower and takes a cut-off file for a whole one.
    """
    text = re.sub("#.*", "", io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read())
    header = re.match(r"\s*C?N?OFF\s*(\d+)\s+(\d+).*", text)  # ModelNet40 has "OFF3514 3546 0"
    if not header or not all(counts := [int(count) for count in header.groups()]):
        raise ValueError("it doesn't start with OFF and counts of vertices and faces, in UTF-8")
    lines = list(filter(str.strip, text[header.end() :].split("\n")))
    if len(lines) != sum(counts):
        raise ValueError(f"its header promises {sum(counts):,} lines, and it has {len(lines):,}")
    vertices = np.loadtxt(lines[: counts[0]], usecols=range(3), ndmin=2)
    faces = np.loadtxt(lines[counts[0] :], np.int64, usecols=range(4), ndmin=2)
    corners = [faces[:, 1:]]
    for row in np.flatnonzero(faces[:, 0] != 3):  # the rest of a polygon, as a fan of triangles
        ring = np.array(lines[counts[0] + row].split()[1 : faces[row, 0] + 1], np.int64)
        if len(ring) < max(faces[row, 0], 3):
            raise ValueError(f"face {row + 1} has too few corners")
        corners.append(np.column_stack([np.full(len(ring) - 3, ring[0]), ring[2:-1], ring[3:]]))
    indices = np.vstack(corners)
    if indices.min() < 0 or indices.max() >= len(vertices):
        raise ValueError("a face uses a vertex that the file doesn't have")
    return vertices[indices]


def fit_to_grid(triangles: np.ndarray, size: int) -> np.ndarray:
    """Centre a mesh and scale it, alike on all axes, to reach the centres of the outer voxels."""
    corners = triangles.reshape(-1, 3)
    low, high = corners.min(axis=0), corners.max(axis=0)
    if not 0 < (extent := (high - low).max()) < np.inf:
        raise ValueError("its coordinates are all the same, or not all finite")
    return (triangles - (low + high) / 2) * ((size - 1) / extent) + size / 2


def _along(start: np.ndarray, end: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each column i, steps[i] + 1 evenly spaced columns from start[:, i] to end[:, i]."""
    counts = steps + 1
    taken = (np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)).astype("f4")
    stride = (end - start) / steps.astype("f4")
    return np.repeat(start, counts, axis=1) + np.repeat(stride, counts, axis=1) * taken


def _steps(length: np.ndarray) -> np.ndarray:
    return (length / SPACING).astype(np.int64) + 1


def surface_points(triangles: np.ndarray) -> Iterator[np.ndarray]:
    """Points that cover every triangle, in 3×N pieces small enough for the CPU's cache.

    They lie in rows along each triangle's longest side, so a long sliver costs few.
    """
    opposite = np.linalg.norm(triangles[:, [1, 2, 0]] - triangles[:, [2, 0, 1]], axis=2)
    order = (opposite.argmax(axis=1)[:, None] + np.arange(3)) % 3
    tip, left, right = (
        triangles[np.arange(len(order))[:, None], order].astype("f4").transpose(1, 2, 0)
    )
    base = opposite.max(axis=1)
    height = np.linalg.norm(np.cross(left - tip, right - tip, axis=0), axis=0) / (base + 1e-9)
    rows = _steps(height)
    total = ((rows + 1) * (_steps(base) + 3) // 2).cumsum()
    if total[-1] > MAX_POINTS:
        raise ValueError(f"its surface needs more than the limit of {MAX_POINTS:,} points")
    for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(total // 2**15)) + 1):
        bases, tips = np.vstack([left[:, part], right[:, part]]), np.tile(tip[:, part], (2, 1))
        starts, ends = np.split(_along(bases, tips, rows[part]), 2)
        yield _along(starts, ends, _steps(np.linalg.norm(ends - starts, axis=0)))


def voxelise(triangles: np.ndarray, size: int) -> np.ndarray:
    """A size³ grid, indexed x, y, z, with 1 wherever the fitted mesh's surface passes."""
    grid = np.zeros(size**3, np.uint8)
    for points in surface_points(fit_to_grid(triangles, size)):
        x, y, z = (points + 1e-3).astype(np.int32)  # a face between two layers takes just one
        grid[(x * size + y) * size + z] = 1
    return grid.reshape(size, size, size)


def decode_mesh(content: bytes, size: int) -> np.ndarray:
    return voxelise(read_off(content), size)[None]


def load_meshes(
    path: str | Path,
    size: int = 64,
    *,
    classes: Collection[str] | None = None,
    split: str | None = None,
) -> Dataset:
    """Every OFF mesh in a folder, zip or tar as a 1×size³ grid, labelled by its folder's name.

    `classes` keeps only those, and `split` only "train" or "test".
    """
    if not 2 <= size <= MAX_SIZE or split not in (None, "train", "test"):
        raise ValueError(
            f"Need a size of 2 to {MAX_SIZE}, and split train or test: {size}, {split}."
        )
    wanted = sorted([classes] if isinstance(classes, str) else classes or [])
    if wanted:
        with open_source(Path(path).expanduser(), (".off",)) as entries:
            known = sorted(set(class_names([entry.name for entry in entries])))
        if unknown := set(wanted) - set(known):
            raise ValueError(f"No class {min(unknown)!r}. The classes are: {', '.join(known)}.")

    def keep(name: str, class_name: str) -> bool:
        in_split = split is None or split in name.lower().split("/")[:-1]
        return in_split and (not wanted or class_name in wanted)

    decoder = partial(decode_mesh, size=size)
    shape = (1, size, size, size)
    return load_cached(path, (".off",), shape, decoder, settings=(wanted, split), keep=keep)
