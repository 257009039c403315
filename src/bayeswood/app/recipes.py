"""The commands and the Python that repeat a run, beside its data. They include any fit it needs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bayeswood.app.jobs import OF_TABLE, Job
from bayeswood.app.task_options import CLASSES, fit_options, keywords_of, testing_of, typed
from bayeswood.base.options import declared, flag_words
from bayeswood.base.shell import shell_line
from bayeswood.methods import learner_of
from bayeswood.report.recipe import Entry, Recipe


class Script(NamedTuple):
    """Lines of each. A command is None if the command line cannot say it."""

    shell: list[str | None]
    python: list[str]


def file_name(job: Job, noun: str) -> str:
    """That of one of a run's files, which no other run's has."""
    return f"{job.name}-{noun}"


def recipe_of(job: Job, lang: str) -> tuple[str | None, str | None]:
    """The commands, if the command line can say it, and the Python."""
    if job.record:
        return job.record.recipes.get(lang, (None, None))
    shell, python = _script(job, lang)
    imports = ["import bayeswood as bw"]
    if any("network." in line.partition("(")[0] for line in python):
        imports = ["from bayeswood import network"]
    if job.kind == "score":
        imports.append("import pyarrow.csv")
    commands = None if None in shell else "\n".join(filter(None, shell))
    return commands, "\n".join([*imports, *python])


def _script(job: Job, lang: str) -> Script:
    """It writes the run's report and its model, network, tables or predictions."""
    task, kind, data = job.task, job.kind, job.task.file.name
    report, tables = file_name(job, "report.html"), file_name(job, "tables.xlsx")
    spoken, in_lang = ([], "") if lang == "en" else (["--lang", lang], f", lang={lang!r}")
    reporting = ["--report", report, *spoken]
    reported, tabled = f".report({report!r}{in_lang})", f".save({tables!r}{in_lang})"
    of_result = [f"result{reported}", f"result{tabled}"]

    if kind in ("open", "refit", "recalibrate") or (kind == "fit" and not job.result.evaluation):
        (shell, python), model = _model(job)
        shell.append(_command(["show", model, *reporting]))
        return Script(shell, [*python, f"model{reported}"])
    if kind == "fit":
        (shell, python), _ = _model(job)
        tested = _recipe("evaluate", job, keywords_of(task))
        if testing_of(task):
            shell.append(_more(tested.shell, "--output", tables, *reporting))
        else:
            shell = [_more(shell[0], *reporting)]
        if job.result.split:
            tested.options["split"] = job.result.split
        return Script(shell, [*python, f"result = {tested.python}", *of_result])
    if kind == "compare":
        recipe = _recipe("compare", job, keywords_of(task))
        shell = [_more(recipe.shell, "--output", tables, *reporting)]
        return Script(shell, [f"result = {recipe.python}", *of_result])
    if kind in ("open-network", "network", "strengths"):
        (shell, python), network = _network(job)
        shell = [_more(shell[0] if shell else _command(["network", "show", network]), *reporting)]
        if kind == "strengths":
            shell, python = [_more(shell[0], "--arcs", tables)], [*python, f"result{tabled}"]
        return Script(shell, [*python, f"net{reported}"])

    options = _own_options(job)
    if kind == "effect":
        pair = [options.pop("exposure"), options.pop("outcome")]
        (shell, python), graph = _network(task.basis) if task.basis else (Script([], []), "")
        options |= {"graph": graph} if graph else {}
        words = ["network", "effect", data, *pair, "--output", tables, *reporting]
        python.append(f"result = {_call('network.effect', [data, *pair], options)}")
        return Script([*shell, _command(words, options)], [*python, *of_result])

    assert task.parent is not None
    if kind == "develop":
        assert task.basis is not None
        recipe = _recipe("fit", task.parent, fit_options(task.parent.task))
        recipe.options.update({"test": data, **options})
        python = [f"model = {recipe.python}", f"model{reported}", f"model.validation{tabled}"]
        return Script([_more(recipe.shell, *reporting)], python)
    (shell, python), model = _model(task.parent)
    if kind == "score":
        scored = file_name(job, "predictions.csv")
        spoken = [] if job.lang == "en" else ["--lang", job.lang]  # that of its reasons
        shell.append(_command(["predict", model, data, "--output", scored, *spoken], options))
        python.append(f"result = {_call('model.predict_table', [data], options)}")
        return Script(shell, [*python, f"pyarrow.csv.write_csv(result, {scored!r})"])
    shell.append(_command(["validate", model, data, "--output", tables, *reporting], options))
    python.append(f"result = {_call('bw.validate', [model, data], options)}")
    return Script(shell, [*python, *of_result])


def _model(job: Job) -> tuple[Script, str]:
    """What makes a job's `model` and saves it, and the name of that file."""
    task, data, saved = job.task, job.task.file.name, file_name(job, "model.json")
    if job.kind == "open" or (task.parent is None):
        name = data if job.kind == "open" else saved
        return Script([], [f"model = bw.load({name!r})"]), name
    shell: list[str | None] = []
    python: list[str] = []
    assert task.parent is not None
    if job.kind == "fit":
        recipe = _recipe("fit", job, fit_options(task))
        command, call = recipe.shell, recipe.python
    elif job.kind == "refit":
        options = {"edits": task.parent.task.file.name, **_own_options(job)}
        command, call = _command(["fit", data], options), _call("bw.fit", [data], options)
    else:
        (shell, python), earlier = _model(task.parent)
        options = _own_options(job)
        rows = [] if "rate" in options else [data]
        command = _command(["recalibrate", earlier, *rows], options)
        call = _call("model.recalibrate", rows, options)
    shell.append(_more(command, "--output", saved))
    return Script(shell, [*python, f"model = {call}", f"model.save({saved!r})"]), saved


def _network(job: Job) -> tuple[Script, str]:
    """What makes a job's network `net` and saves it, and the name of that file."""
    data, saved = job.task.file.name, file_name(job, "network.json")
    if job.kind == "open-network":
        return Script([], [f"net = network.read({data!r})"]), data
    options, verb = _own_options(job), "learn" if job.kind == "network" else "bootstrap"
    call = _call(f"network.{verb}", [data], options)
    python = (
        [f"net = {call}"] if verb == "learn" else [f"result = {call}", "net = result.average()"]
    )
    command = _command(["network", verb, data, "--output", saved], options)
    return Script([command], [*python, f"net.save({saved!r})"]), saved


def _recipe(command: str, job: Job, given: Mapping[str, Any]) -> Recipe:
    task, entries, rest = job.task, {}, dict(given)
    for method in task.methods:
        own = learner_of(method).options
        if job.kind == "compare":
            settings = job.chosen.settings.get(method, {}) if job.chosen else {}
        else:
            settings = {name: rest.pop(name) for name in declared(own) if name in rest}
        entries[method] = Entry(method, typed(settings, own))
    options = typed(rest, *CLASSES["read"], *CLASSES["compare"])
    return Recipe(command, task.file.name, task.target or "", entries, options)


def _own_options(job: Job) -> dict[str, Any]:
    of_table = CLASSES["read"] if job.kind in OF_TABLE else ()
    return typed(keywords_of(job.task), *of_table, *CLASSES[job.kind])


def _command(words: list[str], options: Mapping[str, Any] = {}) -> str:
    flags = (word for name, value in options.items() for word in flag_words(name, value))
    return shell_line(["bayeswood", *words, *flags])


def _more(command: str | None, *words: str) -> str | None:
    return command and f"{command} {shell_line(words)}"


def _call(function: str, arguments: list[str], options: Mapping[str, Any]) -> str:
    keywords = (f"{name}={value!r}" for name, value in options.items())
    return f"{function}({', '.join([*map(repr, arguments), *keywords])})"
