"""The public interface is pinned in public.txt, whose lines are never changed or removed."""

import inspect
import json
import runpy
from importlib import import_module
from pathlib import Path

import click
import pytest
from support import EXAMPLES, ROOT, run

from bayeswood.api.evaluating import EVALUATION_OPTIONS
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.base.options import choices, declared
from bayeswood.methods import NAMES, learner_of

PINNED = Path(__file__).with_name("public.txt")
generator = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
CANCER = EXAMPLES / "breast-cancer.csv"
JSON_COMMANDS = {
    "fit": ["fit", CANCER, "-t", "class", "-m", "nb", "-o", "nb.json"],
    "fit tree": ["fit", CANCER, "-t", "class", "-m", "c45", "-o", "c45.json"],
    "describe": ["describe", CANCER, "-t", "class"],
    "evaluate": ["evaluate", CANCER, "-t", "class", "-m", "nb", "--min-confidence", 0.9],
    "compare": ["compare", CANCER, "-t", "class", "-m", "nb", "-m", "c45"],
    "predict": ["predict", "nb.json", CANCER, "--reasons", 1],
    "explain": ["explain", "nb.json", CANCER, "--row", 1],
    "explain tree": ["explain", "c45.json", CANCER, "--row", 1],
    "importance": ["show", "nb.json", "--importance"],
    "scorecard": ["show", "nb.json", "--scorecard"],
    "rules": ["show", "c45.json", "--rules"],
    "methods": ["methods"],
    "network show": ["network", "show", EXAMPLES / "clinic.bif"],
    "network query": ["network", "query", EXAMPLES / "clinic.bif", "flu"],
}


def parameters(name, function):
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(given):
        position = f"{place}:" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
        yield f"{name}({position}{p.replace(annotation=p.empty)})"


def python_names():
    for module in map(import_module, generator["MODULES"]):
        for name in module.__all__:
            item, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if inspect.isfunction(item) or hasattr(item, "get_params"):
                yield from parameters(path, item)
            for key, member in generator["members"](item).items() if inspect.isclass(item) else ():
                yield f"{path}.{key}"
                yield from parameters(f"{path}.{key}", member) if callable(member) else ()


def options():
    owners = [("option", each) for each in (*SHARED_OPTIONS, *EVALUATION_OPTIONS)]
    for owner, each in [*owners, *((f"method {name}", learner_of(name).options) for name in NAMES)]:
        for option in declared(each).values():
            yield f"{owner} {option.name}={option.default!r}"
            yield from (f"{owner} {option.name} takes {word}" for word in choices(option.type))


def flags():
    for name, command in generator["commands"]().items():
        for place, p in enumerate(command.params):
            spellings = [f"argument {place}"] if isinstance(p, click.Argument) else p.opts
            yield from (f"{name} {spelling}" for spelling in [*spellings, *p.secondary_opts])


def keys(value, path, data_names):
    """The paths in a JSON result, down to keys that come from the data."""
    for item in value if isinstance(value, list) else ():
        yield from keys(item, path, data_names)
    for key, item in value.items() if isinstance(value, dict) else ():
        if key not in data_names and not path.endswith(".options"):
            yield f"{path}.{key}"
            yield from keys(item, f"{path}.{key}", data_names)


def json_keys():
    headers = [(EXAMPLES / f).read_text().split("\n")[0] for f in (CANCER.name, "clinic.csv")]
    data_names = {*",".join(headers).split(","), "benign", "malignant", "yes", "no"}
    for name, command in JSON_COMMANDS.items():
        yield from keys(json.loads(run(*command, "--json").stdout), f"json {name}", data_names)


@pytest.fixture
def interface(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {*python_names(), *options(), *flags(), *json_keys()}


def test_the_public_interface_is_the_pinned_one(interface):
    pinned = set(PINNED.read_text(encoding="utf-8").splitlines())
    assert not pinned - interface, "programs written against a release need these"
    assert not interface - pinned, "add to public.txt:\n" + "\n".join(sorted(interface - pinned))


def test_the_reference_is_up_to_date():
    written = generator["PAGE"].read_text(encoding="utf-8")
    assert written == generator["reference"](), "run python docs/make_reference.py"
