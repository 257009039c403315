"""c45 against Weka 3.9.7's J48."""

import json

import numpy as np
import pyarrow as pa
import pytest
from j48_cases import CASES, RECORDED, arff_text
from make_table import make_table
from numpy.testing import assert_allclose
from support import FIXTURES, SETS, assert_same_tree, data_set, reference

import bayeswood as bw

EDGE_CASES = sorted(path.stem for path in (FIXTURES / "j48").glob("*.arff"))
both_forms = pytest.mark.parametrize("form", ["pruned", "unpruned"])
# A declared level is not unseen, so these tests also show that no such warning is given.


def thresholds_depth_first(tree):
    found, waiting = [], [0]
    while waiting:
        node = waiting.pop()
        if tree.n_children[node] and tree.schema.attributes[tree.column[node]].kind.is_quantity:
            found.append(tree.threshold[node])
        waiting += reversed(tree.children(node))
    return found


def check(path, results, form):
    expected, rows = results[form], bw.read(path)
    model = bw.fit(rows, results["target"], "c45", prune=form == "pruned")
    tree = model._predictor
    assert_same_tree(str(model), expected["tree"])
    assert (tree.n_leaves, len(tree.column)) == (expected["leaves"], expected["size"])
    assert model.classes == results["classes"]
    assert model.attributes == expected["attributes_used"]
    assert thresholds_depth_first(tree) == expected["thresholds"]
    assert_allclose(
        model.predict_proba(rows)[results["rows"]], expected["proba"], atol=1e-9, rtol=0
    )
    correct = model.predict(rows) == np.array(rows[results["target"]].to_pylist(), object)
    assert correct.sum() == expected["training_correct"]
    if root := expected.get("root_attribute"):
        blanked = rows.slice(0, 10).drop_columns(root).append_column(root, pa.nulls(10))
        assert_allclose(
            model.predict_proba(blanked), expected["proba_root_missing"], atol=1e-9, rtol=0
        )


@both_forms
@pytest.mark.parametrize("name", SETS)
def test_public_data(name, form):
    check(data_set(name), reference(f"c45/{name}"), form)


@both_forms
@pytest.mark.parametrize("name", EDGE_CASES)
def test_edge_cases(name, form):
    path = FIXTURES / "j48" / f"{name}.arff"
    check(path, json.loads(path.with_suffix(".json").read_text()), form)


@pytest.mark.parametrize(
    ("missing", "prune", "nodes"),
    [(0, True, 2525), (0, False, 69236), (0.05, True, 1162), (0.05, False, 88546)],
)
def test_size_of_the_tree_on_100000_rows(missing, prune, nodes):
    model = bw.fit(make_table(100_000, missing), "welfare", "c45", prune=prune)
    assert len(model._predictor.column) == nodes


def tree_of(case, folder, in_pieces=False):
    (folder / "rows.arff").write_text(arff_text(case, weight_column=True, in_pieces=in_pieces))
    return str(bw.fit(folder / "rows.arff", "class", "c45", weight="w", **case.options))


def recorded(name):
    return "\n".join(json.loads(RECORDED.read_text())[name])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.scale == 1])
def test_other_options_and_weights(name, tmp_path):
    assert_same_tree(tree_of(CASES[name], tmp_path), recorded(name))


@pytest.mark.parametrize("in_pieces", [False, True])
def test_heavy_rows_give_the_tree_that_j48_grows_from_their_pieces(in_pieces, tmp_path):
    expected = recorded("heavy-rows-in-pieces")
    assert expected != recorded("heavy-rows")  # J48 counts rows, and so disagrees with itself
    assert_same_tree(tree_of(CASES["heavy-rows"], tmp_path, in_pieces), expected)
