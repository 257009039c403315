import itertools
import json

import numpy as np
import pytest
from msgspec.structs import replace
from support import EXAMPLES, run

from bayeswood import BayeswoodError, BayeswoodWarning, network
from bayeswood.base.messages import listening

DATA, FILE = EXAMPLES / "clinic.csv", EXAMPLES / "clinic.bif"
pytestmark = pytest.mark.filterwarnings("ignore:No directed path")
CLINIC = network.read(FILE)


@pytest.mark.parametrize("seed", range(8))
def test_do_equals_pyagrums_causal_module(random_network, tmp_path, seed):
    gum = pytest.importorskip("pyagrum")
    net, _ = random_network(seed, fewest_states=2)
    net.save(tmp_path / "n.bifxml")
    theirs = gum.loadBN(str(tmp_path / "n.bifxml"))
    model, rng = gum.CausalModel(theirs), np.random.default_rng(seed)
    for n_done, n_seen in itertools.product((1, 2), (0, 1)):
        cause, effect = net.arcs[rng.integers(len(net.arcs))]
        rest = [n for n in rng.permutation(net.nodes).tolist() if n not in (cause, effect)]
        done = dict.fromkeys([cause, *rest[: n_done - 1]], "b")
        seen = dict.fromkeys(rest[1 : 1 + n_seen], "a")
        _, table, _ = gum.causalImpact(
            model, on=effect, doing={*done}, knowing={*seen}, values=done | seen
        )
        found = net.do(done).query(effect, seen)
        assert [*found.values()] == pytest.approx(table.tolist(), abs=1e-6)


def test_do_gives_a_new_network_that_can_be_saved_and_sampled(tmp_path):
    done = CLINIC.do({"flu": "yes"}).do({"smokes": "no"})
    assert done.parents("flu") == [] and CLINIC.parents("flu") == ["vaccinated"]
    assert done.query("vaccinated") == pytest.approx(CLINIC.query("vaccinated"))
    assert done.sample(50)["flu"].to_pylist() == ["yes"] * 50
    done.save(tmp_path / "n.net")
    assert network.read(tmp_path / "n.net").query("cough") == pytest.approx(done.query("cough"))


def test_a_gaussian_effect_is_the_adjusted_slope(tmp_path):
    z, noise, more = np.random.default_rng(0).normal(size=(3, 500))
    x = z + noise
    y = 2 * x + 3 * z + more
    net = network.fit({"z": z, "x": x, "y": y}, ["z -> x -> y", "z -> y"], gaussian=True)
    design = np.column_stack([np.ones(500), x, z])
    (start, slope, confounding), (squares,), *_ = np.linalg.lstsq(design, y)
    net.do({"x": 1.5}).save(tmp_path / "n.json")
    done = network.read(tmp_path / "n.json")
    mean = start + 1.5 * slope + confounding * z.mean()
    sd = np.sqrt(squares / 500 + confounding**2 * z.var())
    assert done.query("y") == pytest.approx({"mean": mean, "sd": sd})
    assert done.query("x", {"y": 3}) == {"mean": 1.5, "sd": 0}
    assert done.query("y", {"x": 1.5}) == done.query("y")
    assert done.most_informative("y")["x"] == 0
    with pytest.raises(BayeswoodError, match="'x' was set to 1.5"):
        done.query("y", {"x": 2})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"flue": "yes"}, "Did you mean 'flu'"),
        ({"flu": "yess"}, "Did you mean 'yes'"),
        ({"flu": None}, "needs a value"),
        ({"flu": ["yes", "no"]}, "one state"),
        ("flu=yes", "a dict"),
    ],
)
def test_a_wrong_intervention(values, message):
    with pytest.raises(BayeswoodError, match=message):
        CLINIC.do(values)


def equivalent_networks(net, joint):
    """Every graph with the same independences, with tables that give the same distribution."""
    rows = [row | {"w": p} for row, p in joint]
    fixed, loose, _ = net.equivalence_class
    for turned in itertools.product((1, -1), repeat=len(loose)):
        arcs = [*fixed, *(arc[::way] for arc, way in zip(loose, turned, strict=True))]
        try:
            other = network.fit(rows, arcs, weight="w", parameters="frequency")
        except BayeswoodError:  # a cycle
            continue
        if not other.distance(net):
            yield other


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 7])
def test_the_warning_comes_when_equivalent_graphs_disagree(random_network, seed):
    net, joint = random_network(seed, n_nodes=5, fewest_states=2)
    others = list(equivalent_networks(net, joint))
    learnt = network.Network(replace(net._stored, reversible=(*net.equivalence_class.undirected,)))
    assert len(others) > 1
    for cause, effect, third in itertools.permutations(net.nodes, 3):
        for done, seen in [({}, {}), ({third: "a"}, {}), ({}, {third: "a"})]:
            done, said = done | {cause: "a"}, []
            answers = [each.do(done).query(effect, seen)["a"] for each in others]
            with listening(lambda _, message, said=said: said.append(message)):
                learnt.do(done).query(effect, seen)
            assert any("direction" in text for text in said) == (np.ptp(answers) > 1e-9), (
                done,
                effect,
                seen,
            )


@pytest.mark.parametrize("search", ["hill-climbing", "pc"])
@pytest.mark.parametrize("suffix", [".json", ".bif"])
def test_knowledge_settles_a_direction_and_files_keep_the_doubt(tmp_path, search, suffix):
    def effect(**known):
        options = {"search": search, "keep": ["vaccinated", "flu", "fever"]}
        rows = CLINIC.sample(3000).select(options.pop("keep"))
        network.learn(rows, **options, **known).save(tmp_path / f"n{suffix}")
        return network.read(tmp_path / f"n{suffix}").do({"flu": "yes"}).query("fever")

    with pytest.warns(BayeswoodWarning, match="rests on the direction of .*fever"):
        effect()
    # With flu after vaccinated, an arc from fever would make a collider that the data lack.
    for known in (
        {"tiers": ["vaccinated", "flu"]},
        {"required": "flu -> fever", "forbidden": "flu -> vaccinated"},
    ):
        assert effect(**known) == pytest.approx(CLINIC.query("fever", {"flu": "yes"}), abs=0.06)


def test_new_tables_keep_the_doubt_but_arcs_given_by_hand_have_none():
    learnt = network.learn(DATA, search="hill-climbing")
    with pytest.warns(BayeswoodWarning, match="rests on the direction"):
        network.fit(DATA, learnt).do({"flu": "yes"}).query("fever")
    said = []
    with listening(lambda kind, message: said.append(kind)):
        network.fit(DATA, learnt.arcs).do({"flu": "yes"}).query("fever")
    assert "Warning" not in said


def test_the_command_prints_doing_beside_seeing(tmp_path):
    asked = ("network", "query", FILE, "vaccinated", "--do", "flu=yes")
    done, seen = CLINIC.query("vaccinated"), CLINIC.query("vaccinated", {"flu": "yes"})
    printed, found = run(*asked), json.loads(run(*asked, "--json").stdout)
    lines = [line.split() for line in printed.stdout.splitlines()]
    assert lines[0] == ["vaccinated", "do(flu=yes)", "given", "flu=yes"]
    assert ["yes", f"{done['yes']:.4f}", f"{seen['yes']:.4f}"] in lines
    assert found["assumes"] in printed.stdout and not printed.stderr
    assert found["posteriors"]["vaccinated"] == pytest.approx(done)
    assert found["conditional"] == {"vaccinated": seen}
    for more in (["--joint", "age"], ["--most-informative"]):
        assert "do(flu=yes)" in run(*asked, *more).stdout
    assert "do(flu=yes)" in run(*asked[:3], *asked[4:], "--most-probable").stdout
    assert "Keep one" in run(*asked, "-e", "flu=no").stderr

    CLINIC.do({"flu": "no"}).save(tmp_path / "never.json")
    never = run("network", "query", tmp_path / "never.json", "fever", "--do", "flu=yes")
    assert "undefined" in never.stdout and "never sees flu=yes" in never.stderr
