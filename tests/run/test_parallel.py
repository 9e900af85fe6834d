import threading

import pytest

from coalboard.errors import AwaitingHostError
from coalboard.parallel import in_parallel


@pytest.mark.parametrize(("limit", "at_once"), [(2, 2), (None, 6)])
def test_items_run_side_by_side_and_keep_their_order(limit, at_once):
    all_started, threads = threading.Barrier(at_once, timeout=60), set()

    def double(number):
        threads.add(threading.current_thread())
        all_started.wait()
        return 2 * number

    assert in_parallel(double, range(6), limit=limit) == [0, 2, 4, 6, 8, 10]
    assert [thread.daemon for thread in threads] == [limit is None] * at_once


def test_every_item_runs_and_a_real_error_comes_before_a_wait_for_the_host():
    tried = []

    def fail(error):
        tried.append(error)
        raise error

    errors = [AwaitingHostError("Waiting."), KeyError(), ValueError()]
    with pytest.raises(KeyError):
        in_parallel(fail, errors, limit=1)
    assert tried == errors
