"""Texts as Weka's users have them: ARFF's strings, and a sub-folder of files for each class."""

import pytest

import bayeswood

TEXTS = {
    "spam": ["gana un premio ya", "tu premio espera aquí", "premio único para ti"],
    "ham": ["la reunión es hoy", "nos vemos, reunión mañana", "acta de la reunión"],
}


def assert_reads_words(model):
    assert model.predict_one({"text": "¡PREMIO!"})["spam"] > 0.8
    assert model.predict_one({"text": "otra reunión"})["ham"] > 0.8


def test_a_folder_for_each_class(tmp_path):
    for label, texts in TEXTS.items():
        (tmp_path / label).mkdir()
        (tmp_path / label / ".DS_Store").write_bytes(b"\0\1")
        for text, encoding in zip(texts, ("utf-8", "cp1252", "utf-16"), strict=True):
            (tmp_path / label / f"{encoding}.txt").write_text(text, encoding)
    model = bayeswood.fit(tmp_path, "class", method="nb", id="file")
    assert_reads_words(model)
    assert list(model.predict(tmp_path)) == ["ham"] * 3 + ["spam"] * 3
    (tmp_path / "ham" / "photo.png").write_bytes(b"\x89PNG\0\0")
    with pytest.raises(bayeswood.BayeswoodError, match=r"photo\.png cannot be read as plain text"):
        bayeswood.fit(tmp_path, "class")


def test_the_strings_of_an_arff_file(tmp_path):
    rows = (f"'{text}',{label}\n" for label, texts in TEXTS.items() for text in texts)
    head = "@relation mail\n@attribute text string\n@attribute class {spam,ham}\n@data\n"
    (tmp_path / "mail.arff").write_text(head + "".join(rows), "utf-8")
    assert_reads_words(bayeswood.fit(tmp_path / "mail.arff", "class", method="nb"))
