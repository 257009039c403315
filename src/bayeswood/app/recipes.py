"""The command and the Python lines that repeat a job."""

from collections.abc import Mapping
from typing import Any

from bayeswood.api.results.evaluation import recipe_for
from bayeswood.app.jobs import Job
from bayeswood.app.tasks import CLASSES, all_options
from bayeswood.base.options import as_dict, flag_words, parse
from bayeswood.base.shell import shell_line
from bayeswood.report.recipe import changed

_IMPORT = "import bayeswood as bw\n"


def recipe_of(job: Job) -> tuple[str | None, str | None]:
    """The command, if the command line can say it, and the Python."""
    if job.kind == "open":  # what it was fitted on is not known
        return None, None
    if job.kind in ("fit", "compare"):
        recipe = recipe_for(job.result)
        return recipe.shell, _IMPORT + recipe.python
    data, options = job.task.file.name, _typed_options(job)
    flags = [word for name, value in options.items() for word in flag_words(name, value)]
    arguments = ", ".join([repr(data), *(f"{name}={value!r}" for name, value in options.items())])
    if job.kind == "network":
        words = ["network", "learn", data]
        python = f"from bayeswood import network\nnetwork.learn({arguments})"
    else:
        assert job.task.parent is not None
        model = model_name(job.task.parent)
        if job.kind == "score":
            words = ["predict", model, data, "--output", f"{stem_of(job)}-predictions.xlsx"]
            python = f"{_IMPORT}bw.load({model!r}).predict_table({arguments})"
        else:
            words = ["validate", model, data]
            python = f"{_IMPORT}bw.validate(bw.load({model!r}), {arguments})"
    return shell_line(["bayeswood", *words, *flags]), python


def stem_of(job: Job) -> str:
    """What the names of a job's files start with."""
    return job.task.file.name.partition(".")[0] or "bayeswood"


def model_name(job: Job) -> str:
    """The name of the file in which a job's model came, or is downloaded."""
    return job.task.file.name if job.kind == "open" else f"{stem_of(job)}-model.json"


def _typed_options(job: Job) -> Mapping[str, Any]:
    given = all_options(job.task)
    options = {"target": given.pop("target")} if "target" in given else {}
    of_table = CLASSES["read"] if job.kind == "network" else ()
    for each in parse(given, *of_table, *CLASSES[job.kind]):
        options |= changed(type(each), as_dict(each))
    return options
