"""What a user waits for, outside training: `python tests/benchmarks/waits.py`."""

import statistics
import subprocess
import sys
import timeit

from cogan_lib import load_data, recipes
from cogan_lib.course.lesson import recorded
from cogan_lib.course.playground import Playground
from cogan_lib.course.widgets import Explorer, VoxelViewer

ring = load_data("ring")
playground = Playground(recipes.cooperative(ring), ring)
jobs = {
    "cogan --help": lambda: subprocess.check_output([sys.executable, "-m", "cogan_lib", "--help"]),
    "flower explorer": Explorer(recorded("flowers/dcgan")).refresh,
    "playground, Train G": playground.buttons["Train G ×10"].click,
    "playground, Both": playground.buttons["Both ×100"].click,
    "voxel viewer, 32³": VoxelViewer(load_data("furniture", size=32).data.float()).refresh,
    "voxel viewer, 64³": VoxelViewer(load_data("furniture", size=64).data[:4].float()).refresh,
}
for name, job in jobs.items():
    print(f"{name}: {1000 * statistics.median(timeit.repeat(job, number=1, repeat=7)):.0f} ms")
