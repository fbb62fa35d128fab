"""Generated inputs as numerous as CelebA and ModelNet40: `python tests/benchmarks/full_size.py`.

For each it kills an import part-way, resumes it, and takes two `paper`-scale co-operative steps.
Linux only, since it reads memory use from /proc. It needs 7 GB of disk.
"""

import io
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from cogan_lib.data.furniture import chair


def face(seed):
    coarse = np.random.default_rng(seed).integers(256, size=(22, 18, 3), dtype=np.uint8)
    Image.fromarray(coarse).resize((178, 218)).save(file := io.BytesIO(), "jpeg")
    return file.getvalue()


def mesh(seed):
    corners = chair(seed).reshape(-1, 3)
    lines = [f"OFF{len(corners)} {len(corners) // 3} 0", *(f"{x} {y} {z}" for x, y, z in corners)]
    return "\n".join(lines + [f"3 {i} {i + 1} {i + 2}" for i in range(0, len(corners), 3)])


def cogan(label, *arguments, stop=lambda: False):
    started, peak = time.perf_counter(), {"RssAnon": 0, "RssFile": 0}
    command = [sys.executable, "-m", "cogan_lib", *arguments, "--scale", "paper"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not stop():
            status = Path(f"/proc/{process.pid}/status").read_text()
            for kind, size in re.findall(r"(RssAnon|RssFile):\s+(\d+)", status):
                peak[kind] = max(peak[kind], int(size) * 1024 / 1e9)
            time.sleep(0.05)
        if process.returncode:
            sys.exit(f"{label} failed")
        process.kill()
    memory = f"own memory {peak['RssAnon']:.1f} GB, mapped files {peak['RssFile']:.1f} GB"
    print(f"{label}: {time.perf_counter() - started:.0f} s, {memory}", flush=True)


def measure(name, count, make, pattern):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        os.environ["COGAN_DATA"] = scratch
        contents = [make(seed) for seed in range(200)]
        with zipfile.ZipFile(home / "generated.zip", "w") as archive:
            for i in range(count):
                archive.writestr(pattern.format(i, i % 40), contents[i % 200])

        def past_a_gigabyte():
            return any(path.stat().st_size > 1e9 for path in home.glob("decoded/*/*/decoded.bin"))

        cogan(f"{name}, killed", "data", name, home / "generated.zip", stop=past_a_gigabyte)
        cogan(f"{name}, resumed", "data", name, home / "generated.zip")
        run = ["--data", name, "--steps", "2", "--out", home / "run"]
        cogan(f"{name}, trained", "train", "cooperative", *run)


measure("celeba", 202_599, face, "img_align_celeba/{0:06}.jpg")
measure("modelnet", 12_311, mesh, "ModelNet40/class{1}/train/{0:05}.off")
