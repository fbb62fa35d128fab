import functools
import http.server
import io
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from cogan_lib import Dataset

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("COGAN_DATA", str(tmp_path / "cogan-data"))
    monkeypatch.setenv("COGAN_RUNS", str(tmp_path / "runs"))
    monkeypatch.setenv("COGAN_SCALE", "smoke")
    monkeypatch.setenv("COGAN_DEVICE", "cpu")
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    torch.manual_seed(0)


@pytest.fixture
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data files are not beside this checkout")
    return REAL_DATA


@pytest.fixture
def images():
    data = torch.randint(256, (50, 3, 16, 16), dtype=torch.uint8)
    return Dataset(data, torch.arange(50) % 3, ["a", "b", "c"])


@pytest.fixture
def picture():
    """Makes the bytes of a small picture, which differs by seed."""

    def make(seed=0, kind="png"):
        pixels = np.random.default_rng(seed).integers(256, size=(12, 20, 3), dtype=np.uint8)
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, kind)
        return file.getvalue()

    return make


@pytest.fixture
def write_tree():
    def write(root, files):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        return root

    return write


@pytest.fixture
def server(tmp_path):
    """A folder, and the loopback address that serves it."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{httpd.server_port}/"
        httpd.shutdown()
