import threading

import apache_beam as beam
import pytest
from apache_beam.runners.worker.bundle_processor import BundleProcessor
from apache_beam.testing.util import assert_that, equal_to

from pairsift.runners.local import local_pipeline
from pairsift.transforms.flow import Start

meeting = threading.Barrier(3, timeout=20)


def meet(number):
    meeting.wait()


def test_a_step_has_as_many_workers_as_tasks_and_no_more(monkeypatch):
    built, build = [], BundleProcessor.__init__
    monkeypatch.setattr(
        BundleProcessor, "__init__", lambda *it, **more: built.append(it) or build(*it, **more)
    )
    with local_pipeline(8) as pipeline:
        pipeline | Start(lambda: range(3)) | "Meet" >> beam.Map(meet)
    steps = [next(it for it in arguments if hasattr(it, "transforms")) for arguments in built]
    assert sum(any("Meet" in name for name in it.transforms) for it in steps) == 3


@pytest.mark.parametrize("keys", [0, 2, 9])
def test_a_users_branches_all_see_every_group(keys):
    with local_pipeline(4) as pipeline:
        groups = pipeline | beam.Create([(n, n) for n in range(keys)]) | beam.GroupByKey()
        both = (groups | beam.Keys(), groups | beam.Values() | beam.FlatMap(list)) | beam.Flatten()
        assert_that(both, equal_to([*range(keys)] * 2))
