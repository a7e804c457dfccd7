from acanet_ros.depth.stamps import RepeatedStamps


def answered(stamps_s, period_s=0.5):
    watch, kept = RepeatedStamps(), []
    for index, stamp_s in enumerate(stamps_s):
        if not watch.is_repeat(stamp_s, index * period_s):
            watch.answered = True
            kept.append(stamp_s)
    return kept, watch.frozen


def test_a_stamp_that_stays_is_frozen_until_it_moves_either_way():
    assert answered([4] + [5] * 10) == ([4, 5], True)
    assert answered([5] * 10 + [1]) == ([5, 1], False)


def test_a_coarse_clock_a_slow_camera_and_zero_stamps_are_not_frozen():
    assert answered([1, 1, 1, 2, 2, 2]) == ([1, 2], False)
    assert answered([1, 2], period_s=60) == ([1, 2], False)
    assert answered([0] * 10) == ([0] * 10, False)


def test_a_late_subscriber_gets_nothing_from_a_frozen_camera():
    watch = RepeatedStamps()
    assert [watch.is_repeat(5, arrived_s) for arrived_s in (0, 1, 60)] == [False, False, True]
