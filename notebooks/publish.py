"""Copy the outputs of `cogan course --out DIR` back here: `python notebooks/publish.py DIR`.

Cells tagged `shows-data` lose theirs, since the data sets aren't ours to republish.
"""

import base64
import io
import sys
from pathlib import Path

import nbformat
from PIL import Image

from cogan_lib.course.pages import without_widgets


def shrink(data: dict[str, str]) -> None:
    """Store a large picture as JPEG, which keeps a notebook of sample grids under 1 MB."""
    if len(data.get("image/png", "")) > 80_000:
        picture = Image.open(io.BytesIO(base64.b64decode(data.pop("image/png")))).convert("RGB")
        picture.save(file := io.BytesIO(), "jpeg", quality=72, optimize=True)
        data["image/jpeg"] = base64.b64encode(file.getvalue()).decode()


def publish(executed: Path, target: Path) -> None:
    notebook, ran = nbformat.read(target, 4), without_widgets(nbformat.read(executed, 4))
    if ran.metadata.papermill.exception:
        sys.exit(f"{executed} stopped with an error.")
    results = {cell.id: cell for cell in ran.cells}
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), start=1):
        if cell.id not in results or results[cell.id].source != cell.source:
            sys.exit(f"{target.name} has changed since it ran.")
        hidden = "shows-data" in cell.metadata.get("tags", [])
        cell.outputs, cell.execution_count = [] if hidden else results[cell.id].outputs, count
        for output in cell.outputs:
            shrink(output.get("data", {}))
            if "execution_count" in output:
                output.execution_count = count
    nbformat.write(notebook, target)


if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).glob("[0-9]*.ipynb")):
        publish(path, Path(__file__).parent / path.name)
