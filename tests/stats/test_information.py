import numpy as np
import pytest
from scipy import stats

from bayeswood.stats.information import entropy, gain_ratio, mutual_information

OUTLOOK = np.array([[2.0, 3], [4, 0], [3, 2]])


def test_quinlans_weather():  # Quinlan (1986) prints these, from rounded intermediate values.
    assert entropy(OUTLOOK.sum(axis=0)) == pytest.approx(0.940, abs=1e-3)
    assert mutual_information(OUTLOOK) == pytest.approx(0.246, abs=1e-3)
    assert gain_ratio(OUTLOOK) == pytest.approx(0.156, abs=1e-3)


def test_conditional_information_is_a_sum_of_four_entropies():
    weights = np.random.default_rng(0).integers(0, 3, (3, 4, 2, 5)) * 0.3

    def bits(*summed_out):
        return stats.entropy(weights.sum(axis=summed_out).ravel(), base=2)

    assert mutual_information(weights) == pytest.approx(bits(0) + bits(1) - bits() - bits(0, 1))


@pytest.mark.parametrize("weights", [np.zeros((2, 3)), np.zeros((0, 2)), np.array([[0, 5.0]])])
def test_no_rows_or_one_cell_hold_no_information(weights):
    assert entropy(weights) == mutual_information(weights) == gain_ratio(weights) == 0
