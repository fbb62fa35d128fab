"""The recorded study against its plan, and the README against the study."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest

from cogan_lib.study.claims import CLAIMS, verdicts
from cogan_lib.study.experiments import experiments
from cogan_lib.study.plan import jobs

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def results():
    return pd.read_csv(ROOT / "notebooks/recorded/results.csv")


def test_the_record_is_the_whole_plan_with_the_settings_that_tuning_chose(results):
    done = defaultdict(lambda: {"rows": []})
    for row in results.to_dict("records"):
        done["{experiment}/{arm}/{seed}".format(**row)]["rows"].append(row)
    planned = {
        job.name: job.card()["settings"]
        for name, plan in experiments("laptop").items()
        for job in jobs(name, plan, "laptop", done)
    }
    runs = pd.read_csv(ROOT / "notebooks/recorded/runs.csv").to_dict("records")
    recorded = {"{experiment}/{arm}/{seed}".format(**r): json.loads(r["settings"]) for r in runs}
    assert recorded == planned
    assert set(planned) <= set(done)


def test_every_part_of_every_claim_has_evidence(results):
    parts = [p for claim in CLAIMS.values() for p in (*claim.parts, *claim.controls, *claim.others)]
    assert [part.text for part in parts if part.effect(results) is None] == []


def test_the_readme_gives_the_computed_verdicts(results):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (Supported|Not supported|Inconclusive) \|(.*)$", readme, re.M)
    stated = {int(n): word.lower() for word, row in rows for n in re.findall(r"\((\d+)\)", row)}
    assert stated == verdicts(results)["verdict"].to_dict()
