import itertools
import os
import urllib.request
from contextlib import closing
from unittest import mock

import cluster_work as work
import pytest
from distributed import Client, LocalCluster, Security
from distributed.comm.core import FatalCommClosedError

from facesketch import ImageError, SettingError
from facesketch.batch.cluster import ClusterError, map_tasks
from facesketch.runtime import extras


@pytest.fixture(scope="module")
def address():
    """Two real worker processes, which are restarted when they die."""
    with (
        mock.patch.dict(os.environ),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False, "allowed_failures": 1},
        ) as cluster,
    ):
        yield cluster.scheduler_address


def mapped(function, items, cluster, **options):
    return map_tasks(function, items, setup=work.new_state, cluster=cluster, **options)


def test_without_a_cluster_the_work_stays_in_this_process():
    items, processes, states = zip(*mapped(work.identify, "abc", None), strict=True)
    assert (items, set(processes), len(set(states))) == (("a", "b", "c"), {os.getpid()}, 1)


def test_results_keep_their_order_and_each_worker_sets_up_once(address):
    given = [(len, str(number)) for number in range(40)]  # Dask would take these for tasks
    items, processes, states = zip(*mapped(work.identify, given, address), strict=True)
    assert list(items) == given
    assert os.getpid() not in processes
    assert len(set(processes)) == len(set(states)) == 2


def test_work_in_flight_is_bounded_and_nothing_stays_on_the_workers(address):
    endless = itertools.count()
    results = mapped(work.identify, endless, address)
    assert [next(results)[0] for _ in range(3)] == [0, 1, 2]
    results.close()
    assert next(endless) <= 3 + 8
    with Client(address, set_as_default=False) as client:
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "facesketch" not in str(plugins)


def test_a_workers_error_is_raised_as_itself(address):
    with pytest.raises(ImageError, match="x is no picture"):
        list(mapped(work.refuse, "x", address))


def test_a_killed_workers_items_are_redone(address, tmp_path):
    items = [(number, tmp_path / "killed") for number in range(20)]
    assert list(mapped(work.die_once, items, address)) == list(range(20))
    assert int((tmp_path / "killed").read_text()) != os.getpid()


def test_an_item_that_kills_every_worker_is_given_up():
    results = mapped(work.die_on_one, range(6), "local:1", lost=lambda item: f"lost {item}")
    assert list(results) == [0, "lost 1", 2, 3, 4, 5]  # those that were queued behind it are not blamed


def test_a_local_cluster_is_closed_to_others_and_leaves_the_environment_alone():
    before = dict(os.environ)
    with closing(mapped(work.addresses, "a", "local")) as results:
        scheduler, pages = next(results)
        assert dict(os.environ) == before
        assert scheduler.startswith("tls://127.0.0.1:")
        with pytest.raises((OSError, FatalCommClosedError)):
            Client(scheduler, security=Security.temporary(), timeout=1, set_as_default=False)
        for page in pages:
            with pytest.raises(OSError, match="404"):
                urllib.request.urlopen(page)


@pytest.mark.parametrize(
    "cluster", ["locl", "local:0", "local:x", "", "tcp://127.0.0.1:port", "tcp://127.0.0.1"]
)
def test_a_wrong_name_is_refused(cluster):
    with pytest.raises(SettingError, match="local, local:N or"):
        list(mapped(work.identify, "a", cluster))


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setattr(extras, "installed", lambda extra: False)
    with pytest.raises(ClusterError, match=r'pip install "\.\[cluster\]"'):
        list(mapped(work.identify, "a", "local"))
