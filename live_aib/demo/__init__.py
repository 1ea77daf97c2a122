"""A synthetic one-minute meeting of three voices round a four-microphone array, made by `tools/make_demo.py`."""

from pathlib import Path

MEETING = Path(__file__).with_name("meeting.flac")
REFERENCE = Path(__file__).with_name("meeting.rttm")
GEOMETRY = ((0.05, 0.0), (0.0, 0.05), (-0.05, 0.0), (0.0, -0.05))  # metres, in the order of the channels
BEARINGS = (30.0, 150.0, 260.0)  # where talker0, talker1 and talker2 of the reference sit, in degrees
