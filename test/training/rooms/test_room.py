import numpy as np
import pytest

from training.rooms import hazards
from training.rooms.builder import Builder
from training.rooms.robot import Stance
from training.rooms.room import make_room


@pytest.fixture(scope="module")
def builder(photos):
    return Builder.empty(np.random.default_rng(0), np.array([4, 4, 3]), photos)


def test_a_seed_names_the_room_that_models_were_trained_on(photos):
    """The ambient light is among the last draws, so any change of their order shows in it."""
    room = make_room(1, photos, plain=True)
    assert room.size_m == pytest.approx([7.752318, 3.432479, 2.966622])
    assert (len(room.parts), room.ambient) == (372, pytest.approx(0.4868458))


def test_hazards_are_added_to_the_plain_room_and_change_nothing_of_it(photos):
    plain, full = make_room(1, photos, plain=True), make_room(1, photos)
    assert len(full.parts) > len(plain.parts)
    assert np.array_equal(full.lights_m, plain.lights_m)
    for a, b in zip(plain.parts, full.parts, strict=False):
        assert np.array_equal(a.vertices_m, b.vertices_m)
        assert np.array_equal(a.material.texture, b.material.texture)
    added_m = np.vstack([part.vertices_m for part in full.parts[len(plain.parts) :]])
    assert (added_m > -0.05).all() and (added_m < full.size_m + 0.05).all()


def test_a_rod_joins_two_points_of_its_pieces_frame(builder):
    builder.at(1, 2, np.pi / 2).rod((0, 0, 1), (0.3, 0, 1.4), 0.01, builder.paints[0])
    rod = builder.parts.pop()
    assert rod.size_m == pytest.approx([0.01, 0.01, 0.5])
    assert rod.centre_m == pytest.approx([1, 2.15, 1.2])
    assert rod.axes[:, 2] == pytest.approx([0, 0.6, 0.8])


def test_a_cable_hangs_from_the_edge_of_a_table_to_the_floor(builder):
    builder.add((2, 1, 0.7), (1, 0.5, 0.04), builder.woods[0])
    hazards.hanging_cable(builder)
    first, last = builder.parts[1], builder.parts[-1]
    start_m = first.centre_m - first.axes[:, 2] * first.size_m[2] / 2
    assert start_m[1:] == pytest.approx([1.25, 0.74 + first.size_m[0] / 2])
    assert last.vertices_m[:, 2].min() == pytest.approx(0, abs=1e-4)
    builder.parts.clear()


def test_odometry_reads_long_and_pulls_left():
    stance, rng = Stance(0, 0, 0), np.random.default_rng(0)
    for _ in range(100):
        stance = stance.reckoned(0.05, 0, rng)
    assert stance.x_m == pytest.approx(5.1, abs=0.05)
    assert stance.heading_rad == pytest.approx(0.1, abs=0.03)
