"""What a user waits for, outside training: `python tests/benchmarks/waits.py [PICTURES]`.

PICTURES is a folder of class folders. Without it, 1,000 JPEGs of 500×333 are generated.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from PIL import Image
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from cogan_lib import load_data, load_images, recipes
from cogan_lib.course.lesson import recorded
from cogan_lib.course.playground import Playground
from cogan_lib.course.widgets import Explorer, VoxelViewer


def report(name, job, repeat=7):
    seconds = statistics.median(timeit.repeat(job, number=1, repeat=repeat))
    print(f"{name}: {1000 * seconds:,.0f} ms", flush=True)


def cogan(*arguments):
    return lambda: subprocess.check_output([sys.executable, "-m", "cogan_lib", *arguments])


def photographs(folder):
    rng = np.random.default_rng(0)
    for i in range(1000):
        (folder / str(i % 5)).mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(rng.integers(256, size=(40, 60, 3), dtype=np.uint8))
        coarse.resize((500, 333)).save(folder / str(i % 5) / f"{i}.jpg", quality=85)
    return folder


with tempfile.TemporaryDirectory() as scratch:
    os.environ["COGAN_DATA"] = str(Path(scratch, "data"))
    pictures = Path(sys.argv[1]) if sys.argv[1:] else photographs(Path(scratch, "pictures"))
    usual = ImageFolder(pictures, v2.Compose([v2.Resize((64, 64)), v2.PILToTensor()]))
    report("one pass of ImageFolder", lambda: [usual[i] for i in range(len(usual))], 1)
    report("load_images, first", lambda: load_images(pictures), 1)
    report("load_images, again", lambda: load_images(pictures))

    shipped, ring = recorded("flowers/fast"), load_data("ring")
    playground = Playground(recipes.cooperative(ring), ring)
    report("cogan --help", cogan("--help"))
    report("cogan sample", cogan("sample", shipped.folder, "--out", Path(scratch, "a.png")), 3)
    report("1,000 flowers", lambda: shipped.sample(1000), 1)
    report("flower explorer", Explorer(shipped).refresh)
    report("playground, Train G", playground.buttons["Train G ×10"].click)
    report("playground, Both", playground.buttons["Both ×100"].click)
    for size in (32, 64):
        grids = load_data("furniture", size=size).data[:4].float()
        report(f"voxel viewer, {size}³", VoxelViewer(grids).refresh)
