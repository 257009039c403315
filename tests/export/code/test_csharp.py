"""What only C# can get wrong: the name of its class, and methods too long to compile."""

import re

import pytest
from export.runners import run_in
from export.test_agreement import random_sums, schema_of
from export.test_cards import card_of

import bayeswood as bw
from bayeswood.cards.model.conditions import Slope
from bayeswood.schema.columns import Column


def test_a_name_that_the_code_uses_still_compiles(tmp_path):
    card = card_of([Column("x", date="ymd")], [Slope("x", 0.0, 1.0, 9)])
    names = ["score", "predict", "classes", "math", "term", "kind", "join", "system", "unit"]
    for name in names:
        with pytest.warns(bw.BayeswoodWarning, match=f"is named {name.title()}Model"):
            (tmp_path / f"{name}.cs").write_text(card.export("csharp", name=name))
    (tmp_path / "size.cs").write_text(source := card.export("csharp", name="size"))
    assert "class Size\n" in source
    run_in(tmp_path, "mcs", "-target:library", "size.cs", *(f"{name}.cs" for name in names))


def test_lists_within_lists_are_built_in_short_methods():
    columns = [Column(f"x{n}", ("a",)) for n in range(60)]
    members = [[(column.name,) for column in columns]] * 60
    source = random_sums(schema_of(*columns), *members).export("csharp")
    assert source.count("new Term {") == 3_600
    assert max(method.count("new ") for method in re.split(r"\(\) =>", source)) < 600
