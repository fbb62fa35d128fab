"""The guards around the notebooks. `python run.py test` also runs the notebooks themselves."""

import re
import tomllib
from pathlib import Path

import nbformat
import pytest
import torch
import yaml
from IPython.core.interactiveshell import InteractiveShell
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from cogan_lib import load_data, recipes
from cogan_lib.course.execute import execute
from cogan_lib.course.lesson import Lesson, recorded
from cogan_lib.course.pages import link_pages, write_page
from cogan_lib.course.playground import Playground
from cogan_lib.course.widgets import Explorer, VoxelViewer
from cogan_lib.training import store

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("[0-9]*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_committed_notebook(path):
    text, notebook = path.read_text(encoding="utf-8"), nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert path.stat().st_size < 10**6
    assert code[0].metadata.tags == ["parameters"]
    assert code[-1].source == "lesson.finish()"
    assert "Scale: laptop" in text
    assert "Stand-in data" not in text
    assert not re.search(r"vnd\.jupyter\.widget|[ \"'](/tmp/|/home/|/root/|/Users/|C:\\\\)", text)
    for cell in code:
        tags = cell.metadata.get("tags", [])
        assert not ("shows-data" in tags and cell.outputs)
        assert cell.outputs or "nbval-check-output" not in tags  # nbval would skip it
        assert all(o.output_type != "error" and o.get("name") != "stderr" for o in cell.outputs)
    for target in re.findall(r"\]\(([^):]+\.(?:ipynb|md))\)", text):
        assert (path.parent / target).exists()


def test_no_weights_from_restricted_data_are_shipped():
    recordings = sorted((ROOT / "notebooks/recorded").rglob(store.CHECKPOINT))
    with_weights = [
        p.parents[1].name for p in recordings if store.read(p, "generators")[1]["generators"]
    ]
    assert set(with_weights) == {"flowers"}


def test_a_callback_error_fails_a_papermill_run(tmp_path):
    sources = [
        "from cogan_lib.course.lesson import Lesson\nlesson = Lesson()",
        "import ipywidgets\nb = ipywidgets.Button()\nb.on_click(lambda _: 1 / 0)\nb.click()",
        "lesson.finish()",
    ]
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    notebook.cells = [new_code_cell(source) for source in sources]
    nbformat.write(notebook, tmp_path / "in.ipynb")
    with pytest.raises(ValueError, match="callback raised ZeroDivisionError"):
        execute(tmp_path / "in.ipynb", tmp_path / "out.ipynb", {})


def test_pages_link_to_the_neighbours_that_exist(tmp_path):
    notebooks = [tmp_path / f"0{n}_a b.ipynb" for n in range(4)]
    for n in (3, 0, 2):
        nbformat.write(new_notebook(cells=[new_markdown_cell(f"# <i>{n}")]), notebooks[n])
        write_page(notebooks[n])
        index = link_pages(notebooks, tmp_path)
    assert re.findall(r"&lt;i&gt;(\d)", index.read_text(encoding="utf-8")) == ["0", "2", "3"]
    page = (tmp_path / "02_a b.html").read_text(encoding="utf-8")
    assert re.findall(r'href="(\w+)[^"]*html"', page) == ["00_a", "index", "03_a"] * 2


def test_a_misspelt_parameter_fails_a_papermill_run(tmp_path):
    with pytest.raises(ValueError, match="No parameter 'sede'"):
        execute(NOTEBOOKS[2], tmp_path / "out.ipynb", {"sede": 1})


def test_a_students_own_error_does_not_fail_the_last_cell(monkeypatch, capsys):
    shell = InteractiveShell()
    monkeypatch.setattr("cogan_lib.course.lesson.get_ipython", lambda: shell)
    lesson = Lesson()
    for source in ("1 / 0", "pass"):
        shell.run_cell(source)
    lesson.finish()
    assert "Finished" in capsys.readouterr().out


def test_playground_buttons_move_only_their_player():
    ring = load_data("ring")
    playground = Playground(recipes.cooperative(ring), ring)
    start = playground.picture.value
    for name, counts in [
        ("Train D ×10", (10, 0)),
        ("Train G ×10", (10, 10)),
        ("Both ×100", (110, 110)),
    ]:
        before = playground.picture.value
        playground.buttons[name].click()
        assert (playground.game.counts["d"], playground.game.counts["g"]) == counts
        assert playground.picture.value != before
    points, _, pull = playground.forces()
    assert (pull.any(dim=2).sum(dim=0) == 1).all()
    assert ((pull * (points.flip(0) - points)).sum(dim=2) >= 0).all()  # towards the partner
    playground.buttons["Start again"].click()
    assert playground.picture.value == start
    playground.strength.value = 0
    assert not playground.forces()[2].any()


def test_every_control_changes_its_picture():
    explorer, viewer = Explorer(recorded("flowers/fast")), VoxelViewer(torch.rand(2, 1, 8, 8, 8))
    for panel, control, value in [
        (explorer, explorer.label, "roses"),
        (explorer, explorer.seed, 5),
        (explorer, explorer.blend, 0.5),
        (viewer, viewer.angle, 120),
        (viewer, viewer.threshold, 0.9),
    ]:
        before = panel.picture.value
        control.value = value
        assert panel.picture.value != before


def test_the_conda_environment_agrees_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {*project["dependencies"], *project["optional-dependencies"]["test"]}
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    renamed = {
        "pytorch": "torch",
        "matplotlib-base": "matplotlib",
        "huggingface_hub": "huggingface-hub",
    }
    conda = {re.sub(r"^[\w-]+", lambda m: renamed.get(m[0], m[0]), e) for e in listed[:-1]}
    from_pip = {"mat-io", "pillow-heif", "playwright"}  # no conda-forge build that we could use
    assert conda == wanted - from_pip | {"pip", "python" + project["requires-python"]}
