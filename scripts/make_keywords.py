"""Write api/keywords.py, the types of `**options`, from the options that are declared.

python scripts/make_keywords.py
"""

import inspect
import subprocess
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import bayeswood as bw
from bayeswood import methods, network
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.models.answers import SCORING_OPTIONS
from bayeswood.api.models.predictions import PredictOptions
from bayeswood.api.models.scorecard import CutoffOptions, Scorecard
from bayeswood.api.results.experiment import CLINICAL_OPTIONS, EVALUATION_OPTIONS
from bayeswood.api.results.study import COLUMN_ROLES
from bayeswood.api.results.validation import VALIDATION_OPTIONS
from bayeswood.base.options import declared
from bayeswood.base.shared_options import CellLimit
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cells.raw import ReadOptions
from bayeswood.explain.reason_codes import CodeOptions
from bayeswood.export import ExportOptions
from bayeswood.networks.inference.answers import QueryOptions, SamplingOptions
from bayeswood.networks.learner import FitOptions, LearnOptions
from bayeswood.schema.roles import Roles
from bayeswood.stats.scores import Score

FILE = Path(__file__).parent.parent / "src" / "bayeswood" / "api" / "keywords.py"
HEADING = '''"""The types of `**options`, for editors. scripts/make_keywords.py writes this file."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict
'''
OF_METHODS = tuple(methods.learner_of(name).options for name in methods.NAMES)
Model, Network = bw.Model, network.Network
# Each type, with its classes of options and the functions that take it.
KEYWORDS = {
    "ScoringKeywords": (
        SCORING_OPTIONS,
        [Model.predict, Model.predict_proba, Model.explain, Scorecard.score],
    ),
    "ReadKeywords": ((Roles, ReadOptions), [bw.read]),
    "JobKeywords": (SHARED_OPTIONS, [bw.describe, Model.update, Model.recalibrate, network.effect]),
    "FitKeywords": ((*SHARED_OPTIONS, *OF_METHODS), [bw.fit]),
    "EvaluateKeywords": (
        (*SHARED_OPTIONS, *OF_METHODS, *EVALUATION_OPTIONS, *CLINICAL_OPTIONS),
        [bw.evaluate, bw.compare],
    ),
    "StudyKeywords": ((*SHARED_OPTIONS, *OF_METHODS, *EVALUATION_OPTIONS), [bw.study]),
    "ScaleKeywords": ((ScaleOptions,), [Model.scorecard]),
    "DecideKeywords": ((*SCORING_OPTIONS, CutoffOptions, ScaleOptions), [Model.decide]),
    "TableKeywords": (
        (*SCORING_OPTIONS, PredictOptions, CodeOptions, ScaleOptions),
        [Model.predict_table],
    ),
    "ValidateKeywords": ((*VALIDATION_OPTIONS, ScaleOptions), [bw.validate]),
    "ExportKeywords": ((ExportOptions,), [Model.export]),
    "LimitKeywords": ((CellLimit,), [network.build, network.read]),
    "QueryKeywords": (
        (QueryOptions,),
        [
            Network.query,
            Network.posteriors,
            Network.most_informative,
            Network.probability,
            Network.log_probability,
        ],
    ),
    "NodeKeywords": (
        (*SHARED_OPTIONS, SamplingOptions),
        [Network.predict, Network.predict_proba, Network.predict_table],
    ),
    "ScoreKeywords": ((*SHARED_OPTIONS, Score), [Network.score, Network.node_scores]),
    "TablesKeywords": ((*SHARED_OPTIONS, FitOptions), [network.fit]),
    "LearnKeywords": ((*SHARED_OPTIONS, LearnOptions), [network.learn, network.bootstrap]),
}
TAKE_OBJECTS = {"start", "required", "forbidden", "reason_codes"}  # a network, a path or a frame


def spelt(kind):
    """The alternatives that a caller may pass. What is nested is left to the check at run time."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return spelt(inner[0])
    if origin in (Union, UnionType):
        return [each for one in inner for each in spelt(one)]
    if origin is Literal:
        return [f"Literal[{', '.join(map(repr, inner))}]"]
    if origin in (tuple, list) and len(one := spelt(inner[0])) == 1:
        return [*one, f"Sequence[{one[0]}]"]
    return ["None" if kind is NoneType else "Any" if origin else kind.__name__]


def types_of(name, classes, functions):
    named = {each for function in functions for each in inspect.signature(function).parameters}
    found = {}
    for option in (o for each in classes for o in declared(each).values() if o.name not in named):
        is_open = option.name in TAKE_OBJECTS or (
            name == "StudyKeywords" and option.name in COLUMN_ROLES
        )
        found.setdefault(option.name, []).extend(["Any"] if is_open else spelt(option.type))
    return {
        key: "Any" if "Any" in own else " | ".join(sorted(dict.fromkeys(own), key="None".__eq__))
        for key, own in found.items()
    }


def source():
    """Each type inherits the largest earlier one that it holds whole."""
    earlier, parts = {"TypedDict": {}}, [HEADING]
    for name, (classes, functions) in KEYWORDS.items():
        types = types_of(name, classes, functions)
        held = (each for each, own in earlier.items() if own.items() <= types.items())
        base = max(held, key=lambda each: len(earlier[each]))
        lines = [f"    {key}: {kind}" for key, kind in types.items() if key not in earlier[base]]
        parts.append("\n".join([f"class {name}({base}, total=False):", *lines]))
        earlier[name] = types
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", FILE]
    text = "\n\n".join(parts)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    FILE.write_text(source())
