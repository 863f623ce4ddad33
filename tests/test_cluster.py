"""The same calls give the same numbers on one thread, on two, and on a Dask cluster of processes on loopback."""

import joblib
import psutil
import pytest
from distributed import Client, LocalCluster

import xtile_widget as xt
from support.cohorts import SURVIVAL, gbsg2
from support.random_signatures import FOLLOW_UP, proliferating
from support.signature_cohorts import simulate
from tests.cutpoints.test_screen import study
from tests.questions.cohorts import QUESTIONS, ask, cohort
from tests.studies import cohorts as studies

pytestmark = pytest.mark.thorough


def screen(progress=False):
    return xt.screen(*study(300, genes=25), progress=progress, **SURVIVAL).to_csv()


def permutations(progress=False):
    return gbsg2("age").test(permutations=49_999, progress=progress)


def discovery(progress=False):
    found = xt.discover(*simulate(0, planted=5), permutations=39, progress=progress)
    return found.nested_auc, found.p, found.signature, found.nested_scores.tolist()


def score_screen(question):
    """A marker with gaps has a null model of its own."""
    table = cohort(0, 1000, 0).assign(holed=lambda table: table["x"].mask(table.index % 7 == 0))
    return xt.screen(table, features=["x", "holed"], permutations=9999, progress=False, **QUESTIONS[question]).to_csv()


def survival_discovery():
    found = xt.discover(*proliferating(0, 60, 30), **FOLLOW_UP, permutations=39, progress=False)
    return found.p, found.nested_scores.tolist()


OTHER_WORK = {
    "adjusted screen": lambda: score_screen("adjusted"),
    "competing screen": lambda: score_screen("competing"),
    "benefit screen": lambda: score_screen("benefit"),
    "test and bootstrap": lambda: (
        ask("competing", 0, cohort(0, 600, 0)).bootstrap(1, 40, progress=False).to_frame().to_csv()
    ),
    "shape": lambda: ask("adjusted", 0, cohort(0, 600, 0)).shape(progress=False).to_frame().to_csv(),
    "study": lambda: studies.run(studies.cohort(0, 150), permutations=39).test.p,
    "survival discovery": survival_discovery,
}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Dask's health pages would otherwise listen on every interface.
    pages = {"worker_dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(**options, **pages) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("work", OTHER_WORK.values(), ids=OTHER_WORK)
def test_other_draws_and_resamples_reach_the_cluster_and_agree(work, client):
    def count_tasks():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    expected, before = work(), count_tasks()
    with joblib.parallel_config(backend="dask"):
        assert work() == expected
    assert count_tasks() > before


@pytest.mark.parametrize("work", [screen, permutations, discovery])
def test_threads_and_a_cluster_agree_even_when_a_worker_is_killed(work, client):
    with joblib.parallel_config(n_jobs=1):
        expected = work()
    with joblib.parallel_config(n_jobs=2):
        assert work() == expected
    client.wait_for_workers(2)
    workers = client.run(lambda: psutil.Process().pid)
    killed = []

    def kill_one(share):
        if 0.3 < share < 1 and not killed:
            killed.append(client.run(lambda dask_worker: dask_worker.state.executed_count))
            psutil.Process(next(iter(workers.values()))).kill()

    with joblib.parallel_config(backend="dask"):
        assert work() == expected
        assert work(kill_one) == expected
    assert sum(killed[0].values()) > 0
