import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cogan_lib import cli, load, load_data

ROOT = Path(__file__).parents[1]


@pytest.fixture
def cogan(monkeypatch, tmp_path):
    """Runs a command line, and returns its exit status or error message."""
    monkeypatch.chdir(tmp_path)

    def run(line, main=cli.main):
        monkeypatch.setattr(sys, "argv", ["cogan", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return run


def test_train_resume_sample_and_score(cogan, capsys):
    for steps in (2, 5, 3):
        assert not cogan(f"train matlab-cgan --data tinted-digits --out r --steps {steps}")
    assert load("r").step == 5
    assert "seed was 0" in cogan("train matlab-cgan --data tinted-digits --out r --seed 1")
    assert not cogan("sample r --count 7 --label two --seed 3 --out s.npy")
    np.testing.assert_array_equal(np.load("s.npy"), load("r").sample(7, "two", 3))
    assert not cogan("sample r --count 12 --out deep/s.PNG")
    assert Image.open("deep/s.PNG").size == (5 * 18, 3 * 18)
    assert "zero, one" in cogan("sample r --label rose --out s.png")
    assert not cogan("score r --data tinted-digits --count 60")
    assert "untrained random network" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train gan --data ring --out r", "matlab-gan, matlab-cgan"),
        ("train dcgan --data ring --out r --scale huge", "smoke, laptop, paper"),
        ("train matlab-cgan --data ring --out r", "square images"),
        ("sample nowhere --out s.png", "no saved run"),
        ("sample nowhere --out s.jpg", ".png or .npy"),
        ("course 99", "No notebook 99"),
        ("course 02 -p sede=1", "No parameter 'sede'"),
        ("data celeba", "terms"),
    ],
)
def test_mistakes_get_a_message(cogan, line, message):
    assert message in cogan(line)


@pytest.mark.parametrize("name", ["index.html", "02_layers.ipynb"])
def test_course_never_replaces_someones_work(cogan, name, tmp_path, write_tree):
    write_tree(tmp_path, {name: (ROOT / "notebooks/02_layers.ipynb").read_bytes()})
    assert "someone's work" in cogan("course 02 --out .")


def test_a_data_script_imports(cogan, tmp_path, picture, write_tree):
    write_tree(tmp_path / "faces", {"1.png": picture(1), "2.png": picture(2)})
    script = str(ROOT / "data_scripts" / "celeba.py")
    assert not cogan("faces", lambda: runpy.run_path(script, run_name="__main__"))
    assert len(load_data("celeba")) == 2


def test_help_does_not_import_torch():
    check = "import sys, cogan_lib.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_init_keeps_existing_work_and_can_leave_out_solutions(cogan, tmp_path, write_tree, capsys):
    write_tree(tmp_path, {"mine/02_layers.ipynb": b"my work"})
    assert not cogan("init mine --student")
    assert "left alone: 02_layers.ipynb" in capsys.readouterr().out
    assert (tmp_path / "mine/02_layers.ipynb").read_bytes() == b"my work"
    assert not cogan("init teacher")
    for folder, solved in (("mine", False), ("teacher", True)):
        text = (tmp_path / folder / "04_losses.ipynb").read_text(encoding="utf-8")
        assert ("def hinge_loss" in text, "<details>" in text) == (True, solved)
