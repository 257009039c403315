"""Keep the catalogue of translations in step with the source.

python scripts/catalogue.py

It adds each new message to the Spanish catalogue, with no translation, and takes out those that
are gone. `make setup` then compiles it.
"""

import ast
import re
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

PACKAGE = Path(__file__).parent.parent / "src" / "bayeswood"
SPANISH = PACKAGE / "locale" / "es" / "LC_MESSAGES" / "bayeswood.po"
_UNUSED_HEADERS = rb'(?m)^"(Project-Id|Report-Msgid|POT?-|Last-Trans|Language-Team|Generated).*\n'
# The calls that take a template, with its place among their arguments.
CALLS = {
    **dict.fromkeys(("Message", "BayeswoodError", "DriftError", "warn", "note", "say", "_"), (1,)),
    "option": (2,),
    "counted": (2, 3),
    "in_sense": (1, 2),
}
# Click words a user's mistakes itself, and looks these up by their English. A pair is a plural.
CLICK = [
    "Usage:",
    "Error: {message}",
    "Try '{command} {option}' for help.",
    "Aborted!",
    "Missing command.",
    "Missing argument",
    "Missing option",
    "Missing parameter",
    "No such command {name!r}.",
    "No such option: {name}",
    "No such option {name!r}.",
    "Invalid value: {message}",
    "Invalid value for {param_hint}: {message}",
    "Option {name!r} does not take a value.",
    "{value!r} is not a valid {number_type}.",
    "{value} is not in the range {range}.",
    "Choose from:\n\t{choices}",
    ("Did you mean {possibility}?", "(Possible options: {possibilities})"),
    ("Got unexpected extra argument ({args})", "Got unexpected extra arguments ({args})"),
    ("Option {name!r} requires an argument.", "Option {name!r} requires {nargs} arguments."),
    ("{value!r} is not {choice}.", "{value!r} is not one of {choices}."),
]


def labels_of_options():
    """The app labels an option by its name, unless it has a label of its own."""
    from bayeswood import export, methods
    from bayeswood.app import forms, task_options

    classes = [methods.learner_of(name).options for name in methods.NAMES]
    classes += [
        export.ExportOptions,
        *(each for own in task_options.CLASSES.values() for each in own),
    ]
    return [
        forms.plain_label(name)
        for name in task_options.offered(*classes)
        if name not in forms.LABELS
    ]


def places_of(call):
    """Those of a call's arguments that are templates, from 1. Of methods, only `say` has any."""
    is_said = getattr(call.func, "attr", None) == "say"
    return CALLS.get("say" if is_said else getattr(call.func, "id", None), ())


def _entry(call, texts):
    """A message and its context."""
    if call == "in_sense":
        return texts[1], texts[0]
    return (texts, "counted") if call == "counted" else (texts[0], None)


def in_python():
    """Each template that is written out in one of the `CALLS`."""
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call):
                given = [node.args[n - 1] for n in places_of(node) if n <= len(node.args)]
                if given and all(isinstance(each, ast.Constant) for each in given):
                    texts = tuple(each.value for each in given)
                    yield _entry(getattr(node.func, "id", None), texts)


def extracted():
    """Every message of the product, with no translations."""
    catalogue = Catalog()
    found = extract_from_dir(PACKAGE, [("**.html", "jinja2")], keywords=CALLS)
    in_templates = (
        _entry("counted", m) if isinstance(m, tuple) else (m, None) for _, _, m, _, _ in found
    )
    for message, context in (*in_python(), *in_templates):
        catalogue.add(message, context=context)
    for message in (*CLICK, *labels_of_options()):
        catalogue.add(message)
    return catalogue


def spanish():
    with SPANISH.open("rb") as file:
        return read_po(file)


def update(catalogue):
    catalogue.update(extracted(), no_fuzzy_matching=True, update_creation_date=False)
    written = BytesIO()
    write_po(written, catalogue, width=100, ignore_obsolete=True, sort_output=True)
    SPANISH.write_bytes(re.sub(_UNUSED_HEADERS, b"", written.getvalue()))


if __name__ == "__main__":
    update(spanish())
