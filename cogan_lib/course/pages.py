"""The HTML copy of executed notebooks: a page each, links between them, and an index."""

import html
import re
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbconvert import HTMLExporter

HEAD = '<!doctype html><meta charset="utf-8"><title>A course on GANs</title>'
NAV = '<nav class="course" style="font: 16px sans-serif; margin: 1em; text-align: center">'


def without_widgets(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Widgets are dead without a kernel, so leave the still picture that each one comes with."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook


def write_page(executed: Path) -> None:
    notebook = without_widgets(nbformat.read(executed, as_version=4))
    page, _ = HTMLExporter().from_notebook_node(notebook, {"metadata": {"name": executed.stem}})
    page = re.sub(r'(href="[^":]*)\.ipynb"', r'\1.html"', page)
    page = page.replace("<main>", f"{NAV}</nav><main>").replace("</main>", f"</main>{NAV}</nav>")
    executed.with_suffix(".html").write_text(page, encoding="utf-8")


def _link(notebook: Path) -> str:
    cells = nbformat.read(notebook, as_version=4).cells
    titles = (cell.source.partition("\n")[0][2:] for cell in cells if cell.source[:2] == "# ")
    return f'<a href="{quote(notebook.stem)}.html">{html.escape(next(titles, notebook.stem))}</a>'


def link_pages(notebooks: list[Path], out: Path) -> Path:
    """Join up whichever of these notebooks have a page in `out`. Returns the index."""
    pages = {out / f"{notebook.stem}.html": notebook for notebook in notebooks}
    links = {page: _link(notebook) for page, notebook in pages.items() if page.exists()}
    around = ["", *links.values(), ""]
    for page, before, after in zip(links, around, around[2:], strict=False):
        parts = [before and f"← {before}", '<a href="index.html">Contents</a>']
        bar = " | ".join(filter(None, [*parts, after and f"{after} →"]))
        pieces = re.split(f"{re.escape(NAV)}.*?</nav>", page.read_text(encoding="utf-8"))
        page.write_text(f"{NAV}{bar}</nav>".join(pieces), encoding="utf-8")
    body = '<body style="font: 18px/1.8 sans-serif; margin: 3em"><h1>A course on GANs</h1><ul>'
    lines = [HEAD, body, *(f"<li>{link}</li>" for link in links.values()), "</ul>"]
    (out / "index.html").write_text("\n".join(lines), encoding="utf-8")
    return out / "index.html"
