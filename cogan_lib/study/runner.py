"""Running experiments: skip what is finished, resume what is broken, and outlive what fails."""

import time
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from cogan_lib.progress import progress_bar
from cogan_lib.scales import resolve_scale
from cogan_lib.study import results
from cogan_lib.study.plan import Experiment, Job, Result, jobs
from cogan_lib.study.trial import run_job
from cogan_lib.study.workers import open_workers
from cogan_lib.training.folders import differences

LOCK = ".study"


def run_study(
    experiments: Mapping[str, Experiment],
    out: str | Path,
    scale: str | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    minutes: float | None = None,
    resume: bool = False,
) -> pd.DataFrame:
    """Run whatever `out` lacks of these experiments, and return its `results.csv`.

    If runs fail, the others go on, and the error at the end names them. After `minutes`, runs
    save and stop. `resume` carries on with runs whose code may have changed since.
    """
    if minutes is not None and not minutes > 0:
        raise ValueError(f"minutes must be above 0, not {minutes}.")
    out = Path(out).expanduser().absolute()
    if not (out / LOCK).exists() and (out.is_file() or any(out.glob("[!.]*"))):
        raise FileExistsError(f"{out} holds other files and no study. Choose an empty folder.")
    (out / LOCK).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / LOCK / "lock", timeout=0):
            study = _Study(experiments, out, resolve_scale(scale), resume)
            try:
                study.run(workers, scheduler, minutes and time.time() + 60 * minutes)
            finally:
                if study.done:
                    results.write_tables(out, study.done)
    except Timeout:
        raise ValueError(f"Another study is running in {out}.") from None
    if study.failures:
        lines = [f"\n  {', '.join(names)}: {error}" for error, names in study.failures.items()]
        raise ValueError(f"Some runs failed. Run the study again to retry them.{''.join(lines)}")
    if left := study.total - study.count_done():
        print(f"Time is up, with {left:,} of {study.total:,} runs to go. Run it again to go on.")
    table = out / "results.csv"
    return pd.read_csv(table) if table.exists() else pd.DataFrame(columns=results.COLUMNS)


class _Study:
    def __init__(self, plans: Mapping[str, Experiment], out: Path, scale: str, resume: bool):
        self.plans, self.out, self.scale, self.resume = plans, out, scale, resume
        self.done: dict[str, Result] = results.read_finished(out)
        self.failures: dict[str, list[str]] = defaultdict(list)
        self.total = sum(
            len(plan.seeds) + plan.tuning_seeds * sum(map(len, arm.tries.values()))
            for plan in plans.values()
            for arm in plan.arms.values()
        )
        if others := {result["job"]["scale"] for result in self.done.values()} - {scale}:
            raise ValueError(f"{out} holds a study at {min(others)} scale. Choose another folder.")
        for job in self.known_jobs():
            if job.name in self.done:
                self.check_same(job)

    def known_jobs(self) -> list[Job]:
        return [
            j for name, plan in self.plans.items() for j in jobs(name, plan, self.scale, self.done)
        ]

    def count_done(self) -> int:
        return sum(job.name in self.done for job in self.known_jobs())

    def check_same(self, job: Job) -> None:
        old, new = self.done[job.name]["job"], job.card()
        if changes := list(differences(old, new)):
            raise ValueError(
                f"{self.out / job.name} is a different run: {'; '.join(changes)}. "
                "Choose another folder."
            )
        if "own code: " in str(new["settings"]) and not self.resume:
            raise ValueError(
                f"{self.out / job.name} was trained by your own code, which may have changed "
                "since. Choose another folder, or keep it with resume=True."
            )

    def run(self, count: int | None, scheduler: str | None, deadline: float | None) -> None:
        running: dict[Future, Job] = {}
        tried = set(self.done)
        with (
            open_workers(count, scheduler) as (workers, room),
            progress_bar("Study", self.total, initial=self.count_done(), unit="run") as bar,
        ):
            while True:
                for job in self.known_jobs():
                    in_time = deadline is None or time.time() < deadline
                    if job.name not in tried and len(running) < room and in_time:
                        tried.add(job.name)
                        folder = self.out / job.name
                        running[workers.submit(run_job, job, folder, deadline, self.resume)] = job
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    bar.update(self.collect(running.pop(future), future))

    def collect(self, job: Job, future: Future) -> bool:
        if error := future.exception():
            self.failures[f"{type(error).__name__}: {error}"].append(job.name)
        elif result := future.result():
            results.write_finished(self.out, job.name, result)
            self.done[job.name] = result
        return job.name in self.done
