from itertools import combinations

import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import entropy

from live_aib.kernels import bottleneck

CASES = [(seed, beta) for seed in range(8) for beta in (np.inf, 10.0, 2.0)]


def random_joint(seed):
    rng = np.random.default_rng(seed)
    joint = rng.dirichlet(np.full(rng.integers(3, 40), 0.3), rng.integers(4, 12))
    joint[joint < 0.01] = 0
    joint *= rng.uniform(0.2, 3, (len(joint), 1))
    return joint / joint.sum()


def information(joint, labels):
    """I(C;Y) and H(C), straight from their definitions."""
    sums = np.array([joint[labels == label].sum(axis=0) for label in np.unique(labels)])
    return rel_entr(sums, np.outer(sums.sum(axis=1), sums.sum(axis=0))).sum(), entropy(sums.sum(axis=1))


def objective(joint, labels, beta):
    relevant, compression = information(joint, labels)
    return relevant - compression / beta


@pytest.mark.parametrize(("seed", "beta"), CASES)
def test_every_aib_merge_is_the_cheapest_and_costs_what_the_objective_loses(seed, beta):
    joint = random_joint(seed)
    merges, costs = bottleneck.agglomerate(joint, beta)
    assert len(merges) == len(joint) - 1
    for step, cost in enumerate(costs):
        before, after = (bottleneck.partition(merges, len(joint), len(joint) - done) for done in (step, step + 1))
        best = max(objective(joint, np.where(before == a, b, before), beta) for a, b in combinations(set(before), 2))
        assert objective(joint, after, beta) == pytest.approx(best, abs=1e-5)
        assert objective(joint, before, beta) - best == pytest.approx(cost, abs=1e-5)


@pytest.mark.parametrize(("seed", "beta"), CASES)
def test_sib_ends_where_no_single_move_helps(seed, beta):
    joint = random_joint(seed)
    start = np.arange(len(joint)) % 3
    labels = bottleneck.refine(joint, start, beta)
    reached = objective(joint, labels, beta)
    assert set(labels) == {0, 1, 2}
    assert reached >= objective(joint, start, beta)
    for item in np.flatnonzero(np.bincount(labels)[labels] > 1):
        for cluster in range(3):
            assert objective(joint, np.where(np.arange(len(joint)) == item, cluster, labels), beta) <= reached + 1e-4


@pytest.mark.parametrize("seed", range(8))
def test_stopping_rules_agree_with_their_definitions(seed):
    joint = random_joint(seed)
    merges, _ = bottleneck.agglomerate(joint)
    counts = range(len(joint), 0, -1)
    path = {count: information(joint, bottleneck.partition(merges, len(joint), count)) for count in counts}
    np.testing.assert_allclose(np.transpose(bottleneck.information_path(joint, merges)), [*path.values()], atol=1e-5)
    enough = [count for count in counts if path[count][0] >= 0.6 * path[len(joint)][0]]
    assert bottleneck.clusters_by_nmi(joint, merges, 0.6) == min(enough)
    assert bottleneck.clusters_by_mdl(joint, merges, 2.0) == min(counts, key=lambda w: np.log(w) - 2 * path[w][0])


def test_streams_side_by_side_cost_the_weighted_sum():
    first, second = np.random.default_rng(0).dirichlet(np.ones(5), (2, 2))
    together, apart_first, apart_second = (
        bottleneck.agglomerate(joint)[1][0] for joint in (np.hstack([0.7 * first, 0.3 * second]), first, second)
    )
    assert together == pytest.approx(0.7 * apart_first + 0.3 * apart_second, abs=1e-6)


@pytest.mark.parametrize("joint", [[[1, -1]], [[0, 0], [1, 1]], [[np.nan, 1]], [1, 2]])
def test_what_is_no_distribution_is_refused(joint):
    with pytest.raises(ValueError, match="non-negative matrix"):
        bottleneck.agglomerate(np.array(joint, float))
