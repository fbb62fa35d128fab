"""Planning and running grids. The verdicts have a file of their own."""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, replace

import pandas as pd
import pytest

from cogan_lib import load, load_data
from cogan_lib.methods import Alternating, Covering, Dynamic, Gan
from cogan_lib.study import workers
from cogan_lib.study.experiments import experiments
from cogan_lib.study.plan import Arm, Experiment, jobs
from cogan_lib.study.runner import run_study
from cogan_lib.study.trial import gigaflops, run_job

TUNED = Experiment(
    "ring",
    {
        "control": Arm("independent", tries={"rate": (0.5, 1, 2)}),
        "pulled": Arm("cooperative", {"strength": 3}, like="control"),
        "alone": Arm("dcgan", length=2),
    },
    marks=[2, 4],
    seeds=[1, 2],
    objective="misplaced",
)


def scored(value):
    return {"rows": [] if value is None else [{"metric": "misplaced", "value": value}]}


def numbers(results):
    return results[results["metric"] != "seconds"].reset_index(drop=True)


@pytest.mark.parametrize(
    ("scores", "best"), [((0.3, 0.1, 0.2), 1), ((None, float("nan"), 0.9), 2), ((0, 1, 1), 0.5)]
)
def test_arms_wait_for_tuning_and_take_its_best(scores, best):
    first = list(jobs("x", TUNED, "smoke", {}))
    assert [job.arm for job in first[3:]] == ["alone"] * 2
    done = {job.name: scored(score) for job, score in zip(first, scores, strict=False)}
    final = [job for job in jobs("x", TUNED, "smoke", done) if job.experiment == "x"]
    assert {job.seed for job in final}.isdisjoint(job.seed for job in first[:3])
    assert [job.settings for job in final[:3]] == [
        {"rate": best},
        {"rate": best, "strength": 3},
        {},
    ]


def test_a_job_builds_its_recipe_and_counts_updates():
    job, ring = next(jobs("x", TUNED, "smoke", {})), load_data("ring")
    settings = {"pull": Covering, "strength": 2, "rate": 0.5, "lr_g": 0.2}
    recipe = replace(job, recipe="cooperative", settings=settings).build(ring)
    assert (recipe.method, recipe.lr_g) == (Covering(2), 0.1)
    job = replace(job, marks=[30, 60], length=1.5)
    assert job.steps(recipe) == {30: 30, 60: 60, 90: 90}
    assert job.steps(recipe.replace(schedule=Alternating(2))) == {30: 20, 60: 40, 90: 60}
    assert replace(job, length=0.75).steps(recipe.replace(schedule=Dynamic())) == {30: 60, 45: 90}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arms": {"../up": Arm("dcgan")}}, "names a folder"),
        ({"arms": {"a": Arm("gan")}}, "No recipe"),
        ({"arms": {"a": Arm("dcgan", like="b")}}, "earlier arm"),
        ({"marks": [4, 2]}, "rising"),
        ({"seeds": [1001]}, "to tune"),
    ],
)
def test_a_bad_plan_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        replace(TUNED, **changes)


class AllDone(dict):
    def __contains__(self, name):
        return True

    def __missing__(self, name):
        return scored(0)


@pytest.mark.parametrize("name", experiments("smoke"))
def test_every_arm_builds_and_the_last_one_runs(name, tmp_path):
    for scale in ("laptop", "paper"):
        assert list(experiments(scale)[name].arms) == list(experiments("smoke")[name].arms)
    plan = experiments("smoke")[name]
    every, data = list(jobs(name, plan, "smoke", AllDone())), load_data(plan.data, size=plan.size)
    assert all(job.build(data) for job in every)
    rows = run_job(every[-1], tmp_path / "run", None, False)["rows"]
    needed = {plan.objective for arm in plan.arms.values() if arm.tries} | {"GFLOP"}
    assert needed <= {row["metric"] for row in rows}


@pytest.mark.parametrize("name", ["line", "grid", "mnist", "stacked-mnist", "celeba"])
def test_one_generator_gets_the_same_arithmetic_as_the_team(name):
    plan, data = experiments("laptop")[name], load_data(experiments("smoke")[name].data, "laptop")
    built = {job.arm: job.build(data) for job in jobs(name, plan, "laptop", AllDone())}
    ratio = gigaflops(built["cooperative"], data, 2) / gigaflops(built["single"], data, 2)
    assert plan.arms["single"].length == pytest.approx(ratio, rel=0.03)


def test_a_study_runs_once_and_guards_its_folder(tmp_path):
    out = tmp_path / "a study"
    results = run_study({"x": TUNED}, out, workers=2)
    last = results[results["experiment"] == "x"].groupby("arm")["step"].max()
    assert dict(last) == {
        "alone": 4,
        "alone, same compute": 8,
        "control": 4,
        "pulled": 4,
        "real data": 0,
    }
    assert not results.duplicated(["experiment", "arm", "seed", "step", "metric"]).any()
    runs = pd.read_csv(out / "runs.csv").set_index(["arm", "seed"])
    assert len(runs) == 3 + 6
    assert json.loads(runs.loc[("pulled", 2), "settings"])["strength"] == 3
    assert load(out / "x/pulled/2").settings["method"]["strength"] == 3

    written = {path: path.stat().st_mtime_ns for path in out.glob("x*/**/*.json")}
    pd.testing.assert_frame_equal(run_study({"x": TUNED}, out), results)
    assert all(path.stat().st_mtime_ns == then for path, then in written.items())
    with pytest.raises(ValueError, match=r"marks was \[4\] and is now \[6\]"):
        run_study({"x": replace(TUNED, marks=[6])}, out)
    with pytest.raises(ValueError, match="smoke scale"):
        run_study({"x": TUNED}, out, "laptop")
    with pytest.raises(FileExistsError):
        run_study({"x": TUNED}, tmp_path)


def test_runs_that_die_fail_or_diverge_do_not_stop_the_rest(tmp_path):
    @dataclass(frozen=True)
    class Dies(Gan):
        def generator_loss(self, play):
            os._exit(9)

    arms = {
        "dies": Arm("dcgan", {"method": Dies()}),
        "fails": Arm("dcgan", {"latent": "cauchy"}),
        "diverges": Arm("dcgan", {"rate": 1e30}),
        "works": Arm("dcgan"),
    }
    plan = Experiment("ring", arms, [4], [1])
    with pytest.raises(ValueError, match=r"(?s)x/dies/1: Terminated.*x/fails/1: .*cauchy"):
        run_study({"x": plan}, tmp_path / "out", workers=1)
    runs = pd.read_csv(tmp_path / "out/runs.csv")
    assert dict(zip(runs["arm"], runs["status"], strict=True)) == {
        "diverges": "diverged",
        "works": "finished",
    }


def test_a_run_in_pieces_equals_a_whole_one(tmp_path):
    job = next(jobs("x", Experiment("ring", {"a": Arm("cooperative")}, [5, 20], [1]), "smoke", {}))
    ticks = iter([0])  # the deadline is ahead at the start, and then has passed
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cogan_lib.study.trial.time", type("", (), {"time": lambda: next(ticks, 2)}))
        assert run_job(job, tmp_path / "pieces", 1, False) is None
    assert 0 < load(tmp_path / "pieces").step < 20
    pieces, whole = (run_job(job, tmp_path / name, None, False) for name in ("pieces", "whole"))
    tables = [numbers(pd.DataFrame(result["rows"])) for result in (pieces, whole)]
    pd.testing.assert_frame_equal(*tables)


def test_without_dask_a_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match=r"\[dask\]"), workers.open_workers(None, "127.0.0.1:1"):
        pass


def test_a_dask_cluster_outlives_a_killed_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    out, plan = tmp_path / "out", Experiment("ring", {"a": Arm("cooperative")}, [300], [1, 2])
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, processes=True, **on_loopback) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        quiet = {"stderr": subprocess.DEVNULL, "env": os.environ | {"OMP_NUM_THREADS": "1"}}
        pair, unfinished = [subprocess.Popen(command, **quiet) for _ in range(2)], []

        def kill_one_when_both_are_training():
            give_up = time.time() + 120
            while len(list(out.glob("x/a/*/previews"))) < 2 and time.time() < give_up:
                time.sleep(0.01)
            pair[0].kill()
            unfinished.extend(s for s in (1, 2) if not (out / f"x/a/{s}.json").exists())

        try:
            cluster.wait_for_workers(2, timeout=120)
            (killer := threading.Thread(target=kill_one_when_both_are_training)).start()
            results = run_study({"x": plan}, out, scheduler=cluster.scheduler_address)
            killer.join()
            assert unfinished
            assert len(cluster.scheduler.workers) == 1
        finally:
            for worker in pair:
                worker.kill()
                worker.wait()
    local = run_study({"x": plan}, tmp_path / "local", workers=os.cpu_count())
    pd.testing.assert_frame_equal(numbers(results), numbers(local))
