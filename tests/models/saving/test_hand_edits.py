"""A model file that was changed by hand says so, and one that was only reformatted does not."""

import json
import math
import re

import pytest
from support import EXAMPLES, RELEASES, run

import bayeswood as bw
from bayeswood.export import LANGUAGES

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

ROWS = [{"a": a, "y": y} for a, y in zip("ppppqqpqqq" * 3, "uuuuuuvvvv" * 3, strict=True)]


def changed(model, path, change, version=2):
    model.save(path)
    document = json.loads(path.read_text("utf-8"))
    change(document["model"])
    if version == 1:
        del document["checksum"], document["model"]["profile"]
    path.write_text(json.dumps(document | {"version": version}))
    return path


def entry(place, value):
    def change(model):
        model["predictor"]["members"][0][1]["log_table"]["values"][place] = value

    return change


@pytest.fixture(scope="module")
def naive():
    return bw.fit(ROWS, "y", "nb")


def test_no_file_of_an_earlier_release_is_called_edited(tmp_path):
    paths = [
        path
        for path in RELEASES.glob("*/models/*/*.json")
        if path.stem not in ("answers", "edited")
    ]
    assert len(paths) > 10
    for path in paths:
        (model := bw.load(path)).save(tmp_path / "copy.json")
        assert not model.edited and not bw.load(tmp_path / "copy.json").edited, path


@pytest.mark.parametrize(
    ("method", "options"),
    [("nb", {"alpha": 0}), ("nb", {"density": "kernel"}), ("c45", {}), ("lbr", {}), ("card", {})],
)
def test_reformatting_is_no_edit_and_any_new_value_is(method, options, tmp_path):
    model = bw.fit(EXAMPLES / "iris.csv", "class", method, **options)
    model.save(path := tmp_path / "model.json")
    text = json.dumps(json.loads(path.read_text("utf-8")), indent=1, sort_keys=True)
    path.write_text(re.sub(r"(?<=\d)\.0\b", "", text))  # as JavaScript and jq write whole numbers
    assert bw.load(path).to_dict() == model.to_dict() and "edited" not in str(bw.load(path))
    changed(model, path, lambda model: model.update(seed=5))
    assert "edited by hand" in str(bw.load(path))


@pytest.mark.parametrize("version", [1, 2])
def test_a_changed_table_prints_as_it_predicts_and_is_not_undone(naive, version, tmp_path):
    path = changed(naive, tmp_path / "model.json", entry(0, math.log(0.0123)), version)
    bw.load(path).save(copy := tmp_path / "copy.json")
    for model in map(bw.load, (path, copy)):
        assert model.edited and "0.0123" in str(model) and "13/20" not in str(model)
        assert "13/20" in str(naive) and "13/20" not in str(model.explain({"a": "p"}))
        u, v = 19 / 32 * 0.0123, 13 / 32 * 4 / 14
        assert model.predict_one({"a": "p"})["u"] == pytest.approx(u / (u + v))
    for undo in (
        lambda: model.update(ROWS),
        lambda: bw.merge(naive, path),
        lambda: bw.fit(ROWS, like=path),
    ):
        with pytest.raises(bw.BayeswoodError, match="edited by hand.*would undo"):
            undo()


def test_a_changed_entry_for_a_missing_value_is_printed(naive, tmp_path):
    model = bw.load(changed(naive, tmp_path / "model.json", entry(4, math.log(0.25))))
    assert re.search(r"\(missing\) +0.2500", str(model))


def test_the_label_outlives_update_and_merge_and_a_lost_checksum(naive, tmp_path):
    path = changed(naive, tmp_path / "model.json", lambda model: model.update(n_rows=31))
    assert bw.load(path).update(ROWS).edited and bw.merge(naive, path).edited
    assert not naive.update(ROWS).edited
    path.write_text(path.read_text().split(', "checksum"')[0] + "}")
    assert bw.load(path).edited


@pytest.mark.parametrize("version", [1, 2])
def test_impossible_values_are_refused(naive, version, tmp_path):
    for change, message in [
        (entry(0, 50), r"P\(a \| y\) has a log probability of \+50"),
        (lambda model: model["predictor"]["prior"].update(values=[7, 0.5]), "probability of 7"),
        (lambda model: model.update(n_rows=-1), "n_rows"),
    ]:
        with pytest.raises(bw.BayeswoodError, match=message):
            bw.load(changed(naive, tmp_path / "model.json", change, version))


def test_it_is_labelled_wherever_it_is_shown(naive, tmp_path):
    model = bw.load(path := changed(naive, tmp_path / "model.json", entry(0, -2)))
    for view in ([], ["--scorecard"], ["--importance"]):
        assert "edited by hand" in run("show", path, *view).stdout
        assert json.loads(run("show", path, *view, "--json").stdout)["edited"] is True
    for language in LANGUAGES:
        assert "Edited by hand" in model.export(language)[:400]
    checked = bw.validate(model, ROWS)
    assert "edited by hand" in str(checked) and checked.to_dict()["edited"]
    assert "edited by hand" in model._repr_html_() and "edited" in repr(model)
    for lang, words in {"en": "edited by hand", "es": "editado a mano"}.items():
        page = model.report(lang=lang).html
        assert words in page and words in checked.report(lang=lang).html
        assert "bayeswood fit" not in page and "bw.fit" not in page
    assert "bayeswood fit" in naive.report().html and "edited" not in naive.report().html
