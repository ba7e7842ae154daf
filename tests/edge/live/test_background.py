import threading

import pytest

from edge.live.background import BACKLOG, Background, finish_all


def test_a_stuck_output_never_blocks_and_keeps_the_newest(messages):
    release, handled = threading.Event(), []
    worker = Background("stuck", lambda item: (release.wait(), handled.append(item)))
    for item in range(3 * BACKLOG):
        worker.update(item)
    finish_all([worker], 0.01)
    release.set()
    worker.wait(None)
    assert handled[-BACKLOG:] == list(range(2 * BACKLOG, 3 * BACKLOG))
    assert len(handled) + worker.skipped == 3 * BACKLOG
    assert messages == ["stuck is not keeping up, so it will miss some results"]


def test_a_lossless_output_gets_everything_in_order_and_then_finishes():
    handled = []
    worker = Background("all", handled.append, lambda: handled.append("end"), lossless=True)
    for item in range(5 * BACKLOG):
        worker.update(item)
    finish_all([worker], None)
    assert handled == [*range(5 * BACKLOG), "end"]


def test_a_failure_reaches_the_caller():
    worker = Background("failing", lambda item: 1 / item)
    worker.update(0)
    finish_all([worker], None)
    with pytest.raises(ZeroDivisionError):
        worker.check()
