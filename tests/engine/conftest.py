import pytest

from live_aib import Diarizer, demo


@pytest.fixture(scope="session")
def demo_events(demo_audio):
    """The engine's events on the whole demo meeting, with default settings and its geometry."""
    diarizer = Diarizer(4, 16_000, geometry=demo.GEOMETRY)
    return diarizer.push(demo_audio) + diarizer.flush()
