"""Every coding exercise's check must fail on the blank and pass on the solution."""

import ast
import re

import nbformat
import pytest

from cogan_lib.course.copies import notebooks_in
from cogan_lib.course.exercises import Case, check
from cogan_lib.files import course_home


def tagged(notebook, tag):
    return [cell.source for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("path", notebooks_in(course_home()), ids=lambda path: path.stem)
def test_a_lessons_exercise(path, capsys):
    notebook = nbformat.read(path, 4)
    (questions,) = (
        c.source.split("## Exercises")[1] for c in notebook.cells if "## Exer" in c.source
    )
    (blank,), (answers,) = tagged(notebook, "exercise"), tagged(notebook, "solution")
    numbers = re.findall(r"^\d\.", questions, re.M)
    assert 2 <= len(numbers) <= 4
    assert re.findall(r"^\d\.", answers, re.M) == numbers

    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    imports = [n for n in ast.parse(code[1]).body if isinstance(n, ast.Import | ast.ImportFrom)]
    stub, *checking = ast.parse(blank).body
    solution = ast.parse(answers.split("```python")[1].split("```")[0]).body
    for definition, verdict in [([stub], "✗"), (solution, "✓")]:
        exec(compile(ast.Module(imports + definition + checking, []), path.name, "exec"), {})
        assert capsys.readouterr().out.startswith(f"{verdict} {stub.name}")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda x: x, "is 1, 2, not 2, 4. Double it."),
        (lambda x: x * 2, r"shape \(4,\), not \(2,\). Double it."),
        (lambda x: x / 0, "TypeError.*Double it."),
        (lambda x: [float("nan")] * 2, "is nan"),
        (lambda x: x.clear(), "returns nothing"),
    ],
)
def test_a_wrong_attempt_gets_the_hint(attempt, message, capsys):
    case = Case([1, 2], gives=[2, 4], hint="Double it.")
    check(attempt, case)
    assert re.match(f"✗.*{message}", capsys.readouterr().out)
    assert case.arguments == ([1, 2],)
