"""Today's public interface, as lines of text. An addition to it removes no line.

A line that starts with `needs` names something that a caller must supply.
"""

import inspect
import json
import re
from importlib import import_module

import click
from support import command_line, run

import bayeswood as bw
from bayeswood import estimators, network

MODULES = ("bayeswood", "bayeswood.network", "bayeswood.estimators")
# The rest of what an estimator inherits varies with the version of scikit-learn.
INHERITED = {
    *("fit_transform", "get_feature_names_out", "get_params", "get_support", "score"),
    *("set_params", "transform", "keys", "items", "values"),
}
DATA_NAMES = {"x", "k", "a", "b", "day", "w", "y", "p", "q", "r", "s", "t", "no", "yes"}
JSON_COMMANDS = {
    "fit": ["fit {data} -t y -m nb", "fit {data} -t y -m c45"],
    "update": ["update {models}/nb.json {data} -o out.json"],
    "merge": ["merge {models}/nb.json {models}/nb.json -o out.json"],
    "describe": ["describe {data} -t y --weight w"],
    "evaluate": ["evaluate {data} -t y -m nb --folds 2 --min-confidence 0.6 --costs [[0,1],[2,0]]"],
    "compare": ["compare {data} -t y -m nb -m c45 --folds 2 --min-confidence 0.6"],
    "predict": ["predict {models}/nb.json {data} --reasons 1"],
    "explain": ["explain {models}/nb.json {data}"],
    "explain --row": ["explain {models}/nb.json {data} --row 1"],
    "explain --row (tree)": ["explain {models}/c45.json {data} --row 1"],
    "show": ["show {models}/nb.json"],
    "show --importance": ["show {models}/nb.json --importance"],
    "show --scorecard": ["show {models}/nb.json --scorecard"],
    "show --rules": ["show {models}/c45.json --rules", "show {models}/chaid.json --rules"],
    "methods": ["methods"],
    "network learn": [
        "network learn {data} --ignore day --required a->b -o net.json",
    ],
    "network fit": [
        "network fit x->k {data} --gaussian --numeric k -o normal.json"
        " --ignore a --ignore b --ignore y --ignore day --ignore w",
    ],
    "network show": ["network show net.json --tables --data {data}"],
    "network show (gaussian)": ["network show normal.json --tables"],
    "network query": ["network query net.json a -e y=yes"],
    "network query --joint": ["network query net.json a b --joint"],
    "network query --most-probable": ["network query net.json --most-probable"],
    "network query (gaussian)": ["network query normal.json x -e k=1"],
    "network query --joint (gaussian)": ["network query normal.json x k --joint"],
    "network sample": ["network sample net.json -n 1"],
}


def facts(release, own_only=False):
    """Every line. Files are written to the working folder. `own_only` is for recording."""
    return {
        *names(),
        *(line for pair in objects(release) for line in members(*pair, own_only)),
        *flags(command_line(), "bayeswood"),
        *method_options(),
        *json_keys(release),
    }


def parameters(path, function):
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"{path}({'*' if p.kind is p.VAR_POSITIONAL else '**'})"
            continue
        if p.kind is not p.KEYWORD_ONLY:
            yield f"{path}({place}:{p.name})"
        if p.kind is not p.POSITIONAL_ONLY:
            yield f"{path}({p.name}=)"
        yield (
            f"needs {path}: {p.name}" if p.default is p.empty else f"{path}({p.name}={p.default!r})"
        )


def names():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            item, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if not inspect.isclass(item) or hasattr(item, "get_params"):
                yield from parameters(path, item) if callable(item) else ()
            elif issubclass(item, Exception):
                yield from (f"{path} is a {b.__name__}" for b in item.__mro__[1:])


def objects(release):
    """(name, instance) of each public class, and of what their methods return."""
    data, models = release / "training.csv", release / "models" / "methods"
    model, tree = bw.load(models / "nb.json"), bw.load(models / "c45.json")
    comparison = bw.compare(data, "y", ["nb", "c45"], folds=2)
    evaluation, why = bw.evaluate(data, "y", "nb", folds=2), model.explain(data)
    net = network.read(release / "networks" / "discrete.json")
    yield from {
        "bayeswood.Model": model,
        "bayeswood.Model.explain()": why,
        "bayeswood.Model.explain()[0]": why[0],
        "bayeswood.Model.explain()[0].members[0]": why[0].members[0],
        "bayeswood.Model.explain()[0].terms[0]": why[0].terms[0],
        "bayeswood.Model.explain()[0].paths[0]": tree.explain(data)[0].paths[0],
        "bayeswood.Model.importance()": model.importance(),
        "bayeswood.Model.report()": model.report(),
        "bayeswood.Model.rules()": tree.rules(),
        "bayeswood.Model.rules()[0]": tree.rules()[0],
        "bayeswood.Model.scorecard()": model.scorecard(),
        "bayeswood.Description": bw.describe(data, "y"),
        "bayeswood.Evaluation": evaluation,
        "bayeswood.Evaluation.calibration[0]": evaluation.calibration[0],
        "bayeswood.Comparison": comparison,
        "bayeswood.Comparison.difference()": comparison.difference("nb", "c45"),
        "bayeswood.network.Network": net,
        "bayeswood.network.EquivalenceClass": net.equivalence_class,
    }.items()
    rows, labels = [[n, n % 3] for n in range(20)], [0] * 10 + [1] * 10
    for name in estimators.__all__:
        if hasattr(item := getattr(estimators, name), "fit"):
            yield f"bayeswood.estimators.{name}", item().fit(rows, labels)
    # Only a method that is made of counts has partial_fit.
    yield "bayeswood.estimators.BayeswoodClassifier", estimators.BayeswoodClassifier(method="nb")


def members(path, instance, own_only):
    bases = type(instance).__mro__
    for name in dir(instance):
        home = next((base for base in bases if name in vars(base)), bases[0])
        is_own = home.__module__.startswith("bayeswood") and not name.endswith("_request")
        if name.startswith("_") or (own_only and not is_own and name not in INHERITED):
            continue
        yield f"{path}.{name}"
        if is_own and inspect.ismethod(member := getattr(instance, name, None)):
            yield from parameters(f"{path}.{name}", member)
    for place, name in enumerate(getattr(instance, "_fields", ())):
        yield f"{path}[{place}] is {name}"
    for name in ("len", "iter", "getitem"):
        if hasattr(instance, f"__{name}__"):
            yield f"{path}.__{name}__"


def flags(command, path):
    context = click.Context(command)
    yield path
    for place, p in enumerate(p for p in command.params if isinstance(p, click.Argument)):
        yield f"{path} argument {place}"
        if p.nargs == -1:
            yield f"{path} argument {place} repeats"
        if p.required:
            yield f"needs {path}: argument {place}"
    for p in (p for p in command.params if isinstance(p, click.Option)):
        flag = max(p.opts, key=len)
        for spelling in (*p.opts, *p.secondary_opts):
            yield f"{path} {spelling}{'' if p.is_flag else ' VALUE'}"
            if p.multiple:
                yield f"{path} {spelling} repeats"
        if p.required:
            yield f"needs {path}: {flag}"
        _, text = p.get_help_record(context) or ("", "")
        if shown := re.search(r"\[default: ([^;\]]+)", text):
            yield f"{path} {flag} defaults to {shown[1]}"
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from flags(command.get_command(context, word), f"{path} {word}")


def printed(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, (arguments, result.output)
    return json.loads(result.stdout)


def method_options():
    for method in printed("methods"):
        path = f"method {method['name']}"
        yield path
        if method["default"]:
            yield f"{path} is the default"
        for option in method["options"]:
            yield f"{path} {option['name']}={json.dumps(option['default'])}"
            yield from (f"{path} {option['name']} takes {word}" for word in option["choices"])


def keys(value, path):
    """The paths in a JSON result, with `*` for a key that comes from the data."""
    for item in value if isinstance(value, list) else ():
        yield from keys(item, f"{path}[]")
    for key, item in value.items() if isinstance(value, dict) else ():
        from_data = key in DATA_NAMES or not key.isidentifier()
        below = f"{path}.{'*' if from_data else key}"
        yield below
        yield from keys(item, below)


def json_keys(release):
    places = {"data": release / "training.csv", "models": release / "models" / "methods"}
    for name, lines in JSON_COMMANDS.items():
        for line in lines:
            yield from keys(printed(*(w.format(**places) for w in line.split())), f"json {name} ")


def calls(release):
    """Calls that take `**options`, as functions from those to a result that can be compared."""
    data = release / "training.csv"
    model = bw.load(release / "models" / "methods" / "nb.json")
    few = bw.read(data).select(["x", "a", "y"])
    net = network.fit(few, [("a", "y")])
    return {
        "read": lambda **o: bw.read(data, **o).to_pylist(),
        "describe": lambda **o: bw.describe(data, "y", **o).to_dict(),
        "fit": lambda **o: str(bw.fit(data, "y", "nb", **o)),
        "evaluate": lambda **o: bw.evaluate(data, "y", "nb", **o).confusion.tolist(),
        "compare": lambda **o: bw.compare(data, "y", ["nb", "id3"], **o)["nb"].confusion.tolist(),
        "Model.predict": lambda **o: model.predict(data, **o).tolist(),
        "Model.predict_proba": lambda **o: model.predict_proba(data, **o).tolist(),
        "Model.decide": lambda **o: model.decide(data, **o).tolist(),
        "Model.explain": lambda **o: model.explain(data, **o)[0].to_dict(),
        "Model.update": lambda **o: str(model.update(data, **o)),
        "Model.scorecard": lambda **o: model.scorecard(**o).to_dict(),
        "Model.export": lambda **o: model.export("sql", **o),
        "network.learn": lambda **o: network.learn(few, target="y", **o).table("y"),
        "network.fit": lambda **o: network.fit(few, [("x", "y")], **o).table("y"),
        "Network.query": lambda **o: net.query("a", {"y": "yes"}, **o),
        "Network.score": lambda **o: net.score(few, **o),
    }
