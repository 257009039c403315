"""The app has Spanish for all that it shows."""

import re
import tomllib

from support import ROOT

from bayeswood import export
from bayeswood.app import actions, forms, guard, jobs, tasks, workspace
from bayeswood.app.downloads import export_options
from bayeswood.methods import NAMES, learner_of

SOURCE = ROOT / "src" / "bayeswood"
FACTS = {"delimited text", "spreadsheet", "table"}


def catalogue(package):
    return tomllib.loads((SOURCE / package / "templates" / "es.toml").read_text("utf-8"))


def shown_texts():
    source = "".join(path.read_text("utf-8") for path in (SOURCE / "app").glob("*/*.html"))
    texts = {text for _, text in re.findall(r'\b_\(\s*(["\'])(.*?)\1\s*[,)]', source)}
    texts |= {n for pair in re.findall(r'count\([^"]*, "(\w+)", "(\w+)"\)', source) for n in pair}
    offered = [
        *(tasks.options_of("fit", [method]) for method in NAMES),
        *map(tasks.options_of, tasks.CLASSES),
        *map(export_options, export.BACK_ENDS),
    ]
    for option in (option for options in offered for option in options.values()):
        texts.add(forms.label_of(option.name))
        if option.name == "id" or option.name not in tasks.OF_DATA.keys() - tasks.READING.keys():
            texts.add(option.help)
    texts |= {learner_of(method).summary for method in NAMES}
    texts |= {jobs.FAULT, jobs.OUT_OF_MEMORY, guard.REFUSAL, actions.NOT_KEPT, workspace.TOO_LARGE}
    return texts | FACTS | {*forms.WORDS.values()}


def test_spanish_has_every_text_and_no_other():
    texts, own = shown_texts(), catalogue("app")
    assert texts - own.keys() - catalogue("report").keys() == set()
    assert own.keys() - texts == set()
    for pair in own.items():
        english, spanish = ({*re.findall(r"\{\w+\}", text)} for text in pair)
        assert english == spanish, pair
