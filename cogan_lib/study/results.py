"""A study's folder: a file for each finished run, and the two tables made from them."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from cogan_lib.files import atomic
from cogan_lib.metrics.scoring import REAL
from cogan_lib.study.plan import Result

KEYS = ["experiment", "arm", "seed"]
COLUMNS = [*KEYS, "step", "metric", "value", "scale", "data"]


def read_finished(out: Path) -> dict[str, Result]:
    """By job name."""
    paths = sorted(out.glob("*/*/[0-9]*.json"))
    return {
        path.relative_to(out).with_suffix("").as_posix(): json.loads(path.read_bytes())
        for path in paths
    }


def write_finished(out: Path, name: str, result: Result) -> None:
    with atomic(out / f"{name}.json") as path:
        path.write_text(json.dumps(result), encoding="utf-8")


def write_tables(out: Path, finished: Mapping[str, Result]) -> None:
    """`results.csv` has a row for each number, and `runs.csv` one for each run that made them."""
    rows, runs = [], []
    for result in finished.values():
        job, provenance = result["job"], result["provenance"]
        run = {key: job[key] for key in (*KEYS, "scale")} | provenance
        runs.append(run | {"recipe": job["recipe"], "settings": json.dumps(job["settings"])})
        rows += [run | row | ({"seed": 0} if row["arm"] == REAL else {}) for row in result["rows"]]
    results = pd.DataFrame(rows, columns=COLUMNS).drop_duplicates(COLUMNS[:5])
    tables = {
        "results.csv": results.dropna().sort_values(COLUMNS[:5]),
        "runs.csv": pd.DataFrame(runs).sort_values(KEYS),
    }
    for name, table in tables.items():
        with atomic(out / name) as path:
            table.to_csv(path, index=False, float_format="%.5g")
