import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cogan_lib.study.results import COLUMNS
from cogan_lib.study.verdicts import Part, mean_interval, ratio_interval, verdict

LOWER = Part("a is lower", "x", "m", "a", against="b")
NOISE = np.array([0.99, 1, 1.01, 0.995, 1.005])


def table(step=10, scale="laptop", data="real", **arms):
    """None stands for a run that diverged."""
    rows = [
        ("x", arm, seed, step, "diverged" if value is None else "m", value or 1, scale, data)
        for arm, values in arms.items()
        for seed, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def test_intervals_are_scipys():
    a, b = np.random.default_rng(0).lognormal(size=(2, 6)) + 0.1
    welch = stats.ttest_ind(np.log(a), np.log(b[:4]), equal_var=False).confidence_interval()
    assert ratio_interval(a, b[:4])[1:] == pytest.approx(np.exp(welch))
    assert mean_interval(a)[1:] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())


@pytest.mark.parametrize(
    ("a", "expected"),
    [
        (0.8 * NOISE, "supported"),
        (NOISE, "not supported"),
        (2 * NOISE, "not supported"),
        ([0.4, 1, 2.5], "inconclusive"),
        ([0.1, 0.1], "not testable at this scale"),
        ([0.8, 0.8, None], "inconclusive"),  # left out, the third run would make this a win
    ],
)
def test_verdict_on_one_part(a, expected):
    assert verdict([LOWER], table(a=a, b=NOISE)) == expected


@pytest.mark.parametrize("source", [{"scale": "smoke"}, {"data": "digits (stand-in)"}])
def test_no_verdict_rests_on_a_stand_in(source):
    assert verdict([LOWER], table(a=NOISE / 2, b=NOISE, **source)) == "not testable at this scale"


def test_bounds_steps_and_joining():
    results = pd.concat([table(5, a=2 * NOISE, b=NOISE), table(10, a=NOISE[::-1] / 2, b=NOISE)])
    holds = Part("", "x", "m", "a", since=5, below=0.3)
    unclear, untested = Part("", "x", "m", "b", above=1), Part("", "other", "m", above=0)
    fails = Part("", "x", "m", "a", against="b", step=5)
    assert Part("", "x", "m", "a", above=0.6).outcome(results) == "fails"
    assert verdict([LOWER, holds], results) == "supported"
    assert verdict([LOWER, unclear], results) == "inconclusive"
    assert verdict([LOWER, untested], results) == "inconclusive"
    assert verdict([LOWER, unclear, fails], results) == "not supported"
