"""A glance at the first rows must not hide what all of them show."""

import numpy as np
import pytest
from sklearn.metrics import homogeneity_score

import bayeswood as bw


def kinds_found(columns):
    described = bw.describe(columns, "class").to_dict()
    return {(finding["column"], finding["kind"]) for finding in described["warnings"]}


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("n_wrong", [0, 5, 1000])
def test_a_leak_is_found_though_its_errors_come_first(n_classes, n_wrong):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, n_classes, 6000)
    shown = np.concatenate([rng.integers(0, n_classes, n_wrong), labels[n_wrong:]])
    stripes = shown + n_classes * rng.integers(0, 8, len(labels))
    found = kinds_found({"x": stripes + 0.5, "class": [f"c{label}" for label in labels]})
    assert (("x", "leak") in found) == (homogeneity_score(labels, stripes) >= 0.98)
    assert (("x", "leak") in found) == (n_wrong < 1000)


def test_a_column_that_varies_only_at_its_end_is_not_constant():
    late, same = np.append(np.zeros(999), 2.5), np.full(1000, 2.5)
    found = kinds_found({"late": late, "same": same, "class": ["a", "b"] * 500})
    assert found == {("same", "constant")}
