"""`--set NAME=VALUE`, and what it means to give an option twice."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, get_args, get_origin

import click

from bayeswood.base.files import is_url
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import declared, from_text
from bayeswood.base.phrases import Message
from bayeswood.cli.language import UsageError
from bayeswood.methods import NAMES, learner_of

_NOT_OPTIONS = ("data", "target", "method", "methods", "folds", "like", "test")
_NAMING = ("good", "event", "keep")  # a class may be called "yes", and a column "2020"


def with_settings(options: Mapping[str, Any], settings: Sequence[str]) -> dict[str, Any]:
    """The options and the settings. Lists and dicts add up; of other values the last counts."""
    joined = dict(options)
    for setting in settings:
        name, equals, text = setting.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise BayeswoodError(
                "--set takes NAME=VALUE, as in --set bins=5, not {setting!r}.", setting=setting
            )
        if name in _NOT_OPTIONS:
            raise BayeswoodError(
                "{name} is not an option of a method. See --help for its flag.", name=name
            )
        value = from_text(text)
        if name in _NAMING and not isinstance(value, str | list | None):
            value = text.strip() if name == "keep" or isinstance(value, bool) else value
        if name not in joined:
            joined[name] = value
        elif isinstance(joined[name], tuple) or _is_list(name):
            joined[name] = [*_items(joined[name]), *_items(value)]
        else:
            earlier = joined[name]
            is_typed = name in options and isinstance(earlier, str)
            joined[name] = _last(name, from_text(earlier) if is_typed else earlier, value)
    return joined


def adds_up(hint: Any) -> bool:
    """Whether an option of this type is a list, to which each use adds."""
    parts = () if get_origin(hint) in (dict, list) else get_args(hint)
    return get_origin(hint) is tuple or any(map(adds_up, parts))


def _is_list(name: str) -> bool:
    from bayeswood.api.job import SHARED_OPTIONS

    classes = (*SHARED_OPTIONS, *(learner_of(method).options for method in NAMES))
    return any(adds_up(declared(each)[name].type) for each in classes if name in declared(each))


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _last(name: str, earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        shared = earlier.keys() & later.keys()
        both = {
            key: _last(Message("{name} of {key!r}", name=name, key=key), earlier[key], later[key])
            for key in shared
        }
        return earlier | later | both
    if earlier != later:
        warn(
            "{name} was given more than once: {later!r} is used, and {earlier!r} was dropped.",
            name=name,
            later=later,
            earlier=earlier,
        )
    return later


def warn_of_repeats(command: click.Command, context: click.Context, words: list[str]) -> None:
    """Say which flags take one value and were given several, of which click keeps the last."""
    while isinstance(command, click.Group) and words and words[0] in command.commands:
        command, words = command.commands[words[0]], words[1:]
    with suppress(click.UsageError):  # the command will raise it again
        values, _, used = command.make_parser(context).parse_args(list(words))
        for flag in dict.fromkeys(used):
            takes_one = isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag)
            if takes_one and used.count(flag) > 1:
                value = values[str(flag.name)]
                last = Message("the last") if is_url(value) else repr(value)
                warn(
                    "{flag} was given more than once: {last} is used, and what came before was "
                    "dropped.",
                    flag=max(flag.opts, key=len),
                    last=last,
                )


def as_setting(error: click.NoSuchOption) -> click.UsageError:
    """The error to show for an unknown flag: if it is a method's option, how to give that."""
    from bayeswood.methods import NAMES, learner_of

    name = error.option_name.lstrip("-").replace("-", "_")
    takes_settings = error.ctx and any("--set" in each.opts for each in error.ctx.command.params)
    if takes_settings and any(name in declared(learner_of(method).options) for method in NAMES):
        remedy = Message("Give a method's option as --set {name}=VALUE.", name=name)
        return UsageError(
            Message(
                "No such option {option_name!r}. {remedy}",
                option_name=error.option_name,
                remedy=remedy,
            ),
            error.ctx,
        )
    return error
