import numpy as np
import pytest

from live_aib.engine.describing.places import Compass, place_of
from live_aib.engine.hearing.front_end import FrontEnd
from live_aib.engine.ticks import TICK

SQUARE = ((0.03, 0.03), (-0.03, 0.03), (-0.03, -0.03), (0.03, -0.03))
LINE = ((-0.03, 0), (0.01, 0), (-0.01, 0), (0.03, 0))


@pytest.mark.parametrize(
    ("geometry", "bearing", "expected"),
    [(SQUARE, 0, 0), (SQUARE, 100, 100), (SQUARE, 226, 226), (LINE, 60, 60), (LINE, 240, 120)],
)
def test_a_plane_wave_gets_its_bearing(geometry, bearing, expected):
    lead = np.array(geometry) @ [np.cos(np.radians(bearing)), np.sin(np.radians(bearing))] / 343
    bursts = np.random.default_rng(0).standard_normal(10 * TICK) * (0.01 + (np.arange(10 * TICK) // TICK % 3 == 1))
    shifts = np.exp(2j * np.pi * np.outer(lead, np.fft.rfftfreq(len(bursts), 1 / 16_000)))
    heard = FrontEnd(4).process(np.fft.irfft(np.fft.rfft(bursts) * shifts).T, np.ones(4, np.float32))
    assert Compass(geometry).bearing(place_of(heard.patterns.mean(axis=0))) == pytest.approx(expected, abs=2)
