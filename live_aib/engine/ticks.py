"""The engine's unit of time: it decides who speaks once a tick, a tenth of a second."""

from live_aib.kernels.spectra import HOP, RATE

TICK_FRAMES = 5
TICK = TICK_FRAMES * HOP  # samples
TICK_RATE = RATE // TICK
