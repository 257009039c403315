"""One module per method, named after it, with a `LEARNER`. Adding a file adds the method."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, Literal, TypeVar

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message, Remedy
from bayeswood.datasets.base_rates import learnt_as_drawn
from bayeswood.datasets.people import one_row_each
from bayeswood.datasets.source import Source
from bayeswood.datasets.words import with_word_attributes
from bayeswood.models.saving.file import AnyPredictor

DEFAULT = "refined-nb"
COMPARED = ("refined-nb", "nb", "nb-c45", "c45")
NAMES = tuple(sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)))
# Weka's classifiers: the method of each, or the nearest, and the option that completes it.
_WEKA: dict[str, tuple[str, ...]] = {
    "J48": ("c45",),
    "NaiveBayes": ("nb", "density", "weka"),
    "NaiveBayesUpdateable": ("nb", "density", "weka"),
    "NaiveBayesSimple": ("nb", "density", "gaussian"),
    "Id3": ("id3",),
    "SimpleCart": ("cart",),
    "AODE": ("aode",),
    "A1DE": ("aode",),
    "LBR": ("lbr",),
    "TAN": ("tan",),
    "KDB": ("kdb",),
    "BayesNet": ("network",),
}

Options = TypeVar("Options")


@dataclass(frozen=True)
class Learner(Generic[Options]):
    """A method. The command line, its help and the reference derive from this declaration.

    `needs` says what its tables are made from: `counts` of every row, though cuts or structure
    may come from a sample; a `sample`, when the rows do not fit in memory; or all `rows`.
    `corrected` marks tables that are more than smoothed counts, so that rows cannot be added later.
    One that `holds_rows_out` to make its choices must not meet a person twice. Unless it
    `reads_text`, it gets yes-or-no attributes for the most telling words of each text column.

    Weights that follow the class set only the base rates. `class_weights` says which are taken out
    before the `algorithm` runs: `any`; only `survey` weights, where a peer settles what counts of
    rows give; or none, where it does so `itself`.
    """

    summary: str
    options: Callable[..., Options]
    algorithm: Callable[[Source, Options], AnyPredictor]
    needs: Literal["counts", "sample", "rows"]
    corrected: bool = False
    class_weights: Literal["any", "survey", "itself"] = "any"
    holds_rows_out: bool = False
    reads_text: bool = False

    def learn(self, source: Source, options: Options) -> AnyPredictor:
        """The model of the source's rows."""
        source = one_row_each(source) if self.holds_rows_out else source
        source = source if self.reads_text else with_word_attributes(source)
        if self.class_weights == "itself":
            return self.algorithm(source, options)
        return learnt_as_drawn(self.algorithm, source, options, self.class_weights == "any")

    @property
    def is_made_of_counts(self) -> bool:
        """Whether its models can be updated and merged."""
        return self.needs == "counts" and not self.corrected


def learner_of(method: str) -> Learner[Any]:
    """The learner of a method. Only its own module is imported."""
    if not isinstance(method, str) or method not in NAMES:
        _refuse_weka_name(str(method))
        if "," in str(method):
            raise BayeswoodError(
                "{method!r} names several methods. Give each on its own.", method=method
            )
        raise unknown(Message("method"), method, NAMES)
    return import_module(f"{__name__}.{method.replace('-', '_')}").LEARNER


def _refuse_weka_name(given: str) -> None:
    """Name our method for one of Weka's, with or without its package and its flags."""
    bare = "".join(filter(str.isalnum, given.partition(" -")[0].rpartition(".")[2])).lower()
    for name, (method, *setting) in _WEKA.items():
        if bare == name.lower():
            more = (
                Message(", with {setting}", setting=Remedy(*setting, of_method=True))
                if setting
                else ""
            )
            raise BayeswoodError(
                "Weka's {name} is the method {method!r}{more}. Use that name.",
                name=name,
                method=method,
                more=more,
            )
