import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from live_aib.audio.pieces import in_pieces


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 30), max_size=8), st.integers(1, 12), st.integers(0, 12))
def test_pieces_hold_the_same_samples_and_end_in_no_scrap(lengths, size, shortest):
    samples = np.arange(sum(lengths))
    pieces = list(in_pieces(np.split(samples, np.cumsum(lengths, dtype=int)), size, shortest))
    assert [sample for piece in pieces for sample in piece] == samples.tolist()
    assert all(len(piece) == size for piece in pieces[:-1])
    assert not pieces or max(1, min(shortest, len(samples))) <= len(pieces[-1]) <= size + shortest
