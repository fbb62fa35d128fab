"""Instant feedback on a coding exercise. It never raises, so it never stops Run All."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch


class Case:
    """Arguments, the result that they should give, and a hint for when they don't."""

    def __init__(self, *arguments: Any, gives: Any, hint: str) -> None:
        self.arguments, self.gives, self.hint = arguments, gives, hint


def _fault(function: Callable[..., Any], case: Case) -> str:
    result = function(*deepcopy(case.arguments))
    if result is None or result is ...:
        return "it returns nothing yet. Replace the ... with your code."
    got, wanted = (torch.as_tensor(value).detach().double() for value in (result, case.gives))
    if got.shape != wanted.shape:
        return f"the result has shape {tuple(got.shape)}, not {tuple(wanted.shape)}. {case.hint}"
    if not torch.allclose(got, wanted, rtol=1e-3, atol=1e-3):
        shown = [", ".join(f"{v:.4g}" for v in values.flatten()[:8]) for values in (got, wanted)]
        return f"the result is {shown[0]}, not {shown[1]}. {case.hint}"
    return ""


def check(function: Callable[..., Any], *cases: Case) -> None:
    """Print "✓ name" if `function` passes every case, or else "✗ name" and why."""
    for number, case in enumerate(cases, start=1):
        try:
            fault = _fault(function, case)
        except Exception as error:
            fault = f"{type(error).__name__}: {error}. {case.hint}"
        if fault:
            print(f"✗ {function.__name__}, case {number}: {fault}")
            return
    print(f"✓ {function.__name__}")
