import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.streaming.geometry import Placement, Screen

SCREEN = Screen(width_px=2000, height_px=1000, width_cm=100, height_cm=50, distance_cm=50)
PIXELS = st.floats(-500, 2500)


def test_angles_match_triangles_worked_by_hand():
    assert SCREEN.to_degrees(2000.0, 0.0) == pytest.approx((45, np.degrees(np.arctan(0.5))))
    assert SCREEN.angle_deg(0.0, 500.0, 2000.0, 500.0) == pytest.approx(90)
    assert SCREEN.angle_deg(2000.0, 500.0, 1000.0, -500.0) == pytest.approx(60)
    assert SCREEN.px_per_deg == pytest.approx(2 * 1000 * np.tan(np.radians(0.5)))


@given(PIXELS, PIXELS)
def test_each_transform_undoes_its_inverse(x_px, y_px):
    placement = Placement(120, 900, 1.5, -1.5)
    assert SCREEN.from_degrees(*SCREEN.to_degrees(x_px, y_px)) == pytest.approx(
        (x_px, y_px), abs=1e-6
    )
    assert placement.to_screen(*placement.to_scene(x_px, y_px)) == pytest.approx(
        (x_px, y_px), abs=1e-6
    )


def test_missing_gaze_stays_missing():
    x, y = np.array([np.nan, 1000]), np.array([np.nan, 500])
    np.testing.assert_array_equal(SCREEN.angle_deg(x, y, 1000.0, 500.0), [np.nan, 0])


@pytest.mark.parametrize("scale", [0, np.nan, np.inf])
def test_a_placement_that_cannot_be_undone_is_refused(scale):
    with pytest.raises(ValueError, match="placement"):
        Placement(0, 0, scale, 1)
