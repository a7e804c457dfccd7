from queue import Queue

from acanet_ros.depth.worker import NewestWorker


def test_an_item_that_waits_does_not_hold_up_or_replace_an_older_one():
    done, skipped, ready = Queue(), [], set()
    worker = NewestWorker(done.put, lambda: 0, ready.__contains__, skipped.append)
    for item in 1, 2, 3:
        worker.offer(item)
    ready.add(2)
    assert done.get(timeout=60) == 2
    ready.add(3)
    assert done.get(timeout=60) == 3
    worker.close()
    assert sum(skipped) == 1 and done.empty()
