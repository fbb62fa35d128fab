"""Our voxeliser beside trimesh's, on one core: `python tests/benchmarks/voxelise.py MODELNET.zip`.

Both read the OFF text and make a 64³ grid, for 20 chairs spread evenly through the archive.
"""

import io
import sys
import time
from pathlib import Path

import numpy as np
import trimesh
from scipy import ndimage

from cogan_lib.data.meshes import decode_mesh
from cogan_lib.data.sources import open_source

SIZE = 64


def with_trimesh(content):
    mesh = trimesh.load(io.BytesIO(content), "off")
    mesh.apply_translation(-mesh.bounds.mean(axis=0)).apply_scale((SIZE - 1) / mesh.extents.max())
    mesh.apply_translation([(SIZE - 1) / 2 + 1e-3] * 3)
    grid = np.zeros((SIZE,) * 3, bool)
    grid[tuple(mesh.voxelized(1.0).points.round().astype(int).T)] = True
    return grid


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


with open_source(Path(sys.argv[1]), (".off",)) as entries:
    chairs = [entry for entry in entries if "chair" in entry.name]
    contents = [entry.read() for entry in chairs[:: len(chairs) // 20][:20]]
ours, our_time = timed(lambda: np.stack([decode_mesh(c, SIZE)[0] > 0 for c in contents]))
theirs, their_time = timed(lambda: np.stack([with_trimesh(c) for c in contents]))

iou = (ours & theirs).sum((1, 2, 3)) / (ours | theirs).sum((1, 2, 3))
near = np.ones((1, 3, 3, 3))
far = sum(
    (a & ~ndimage.binary_dilation(b, near)).sum() for a, b in [(ours, theirs), (theirs, ours)]
)
print(f"ms a chair: ours {our_time * 50:.0f}, trimesh {their_time * 50:.0f}")
print(f"{their_time / our_time:.0f} times faster; IoU mean {iou.mean():.3f}, least {iou.min():.3f}")
print(f"{far} voxels are further than one voxel from the other grid")
