from itertools import groupby, product

import numpy as np
import pytest
from scipy.special import rel_entr

from live_aib.kernels.viterbi import kl_costs, viterbi


@pytest.mark.parametrize("seed", range(40))
def test_kl_realignment_finds_the_cheapest_allowed_path(seed):
    rng = np.random.default_rng(seed)
    frames, states, min_frames, switch = rng.integers(1, 8), rng.integers(1, 4), rng.integers(1, 4), rng.uniform(0, 1)
    posteriors, clusters = rng.dirichlet(np.ones(4), frames), rng.dirichlet(np.ones(4), states)

    def total(path):
        stays = [len(list(run)) for _, run in groupby(path)]
        if min(stays) < min(min_frames, frames):
            return np.inf
        return rel_entr(posteriors, clusters[list(path)]).sum() + switch * (len(stays) - 1)

    best = min(map(total, product(range(states), repeat=frames)))
    assert total(viterbi(kl_costs(posteriors, clusters), min_frames, switch)) == pytest.approx(best, abs=1e-4)


def test_no_frames_give_an_empty_path():
    assert viterbi(np.zeros((0, 2)), 5).shape == (0,)
