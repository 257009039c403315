"""Which of two classes is the good one, which points favour; and which is a risk's event."""

import re
from typing import NamedTuple

from bayeswood.base.arrays import Floats
from bayeswood.cells.values import Level, skeleton
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import class_code

_MAJORITY = 2 / 3 - 1e-9  # sums of weights are a hair off

# Whole words, without accents. Those that cut both ways, such as "positive", "current" and
# "cancelado" (paid off, or cancelled), are in neither list. Few commands need them compiled.
_GOOD = (
    r"goods?|(re|pre)?paid|(re)?pays?|payers?|performing|solvent|creditworthy|on ?time"
    r"|approved?|accept(ed)?|pass(ed)?|success(ful)?|legit(imate)?|genuine|compliant|retained"
    r"|healthy|benign|normal|alive|surviv(ed|or|es)|cured|recovered|excellent|great|best"
    r"|excelentes?|mejor|a tiempo"
    r"|buen([oa]s?)?|pag([ao]|ad[oa]s?|ador(a|es)?|aron)|cumpl(e|io|id[oa]s?|idor|imiento)|al dia"
    r"|al corriente|solventes?|puntual(es)?|aprobad[oa]s?|aceptad[oa]s?|apt[oa]s?|exito(s[oa])?"
    r"|legitim[oa]s?|san[oa]s?|benign[oa]s?|viv[oa]s?|sobrevivi(o|ente)|curad[oa]s?"
)
_BAD = (
    r"bads?|default(s|ed|ers?|ing)?|delinquen(t|cy)|arrears|late|overdue|past due|bankrupt(cy)?"
    r"|(charged?|written|write) ?off|insolvent|fraud(ulent)?|reject(ed)?|declined|denied|spam"
    r"|fail(s|ed|ure)?|churn(ed|er)?|defective|faulty"
    r"|sick|ill|disease[d]?|malignant|abnormal|dead|died|death|deceased|recurrence|relapsed?"
    r"|mal([oa]s?)?|impag([oa]s?|ad[oa]s?)|mora|moros([oa]s?|idad)|atras(os?|ad[oa]s?)|quiebra"
    r"|incumpl(e|io|id[oa]s?|imiento)|vencid[oa]s?|castigad[oa]s?|fallid[oa]s?|incobrables?"
    r"|insolventes?|fraud(e|ulent[oa]s?)|rechazad[oa]s?|denegad[oa]s?|reprobad[oa]s?|fracaso"
    r"|defectuos[oa]s?|enferm([oa]s?|edad)|malign[oa]s?|anormal(es)?|muert[eoa]s?|recaida"
    r"|fallec(io|id[oa]s?)|wors[et]|terrible|awful|pesim[oa]s?|peor|tardi[oa]s?"
)
_NEGATION = re.compile(r"no[nt]?|never|without|free|\w+n't|sin|nunca|ni|libre")
_NEGATING_PREFIX = re.compile(r"^(no[nt]?|un)")
_RISK, _HIGH, _LOW = {"risk", "riesgo"}, {"high", "alto", "alta"}, {"low", "bajo", "baja"}
_KIND = {"status", "type", "estado", "tipo"}  # estado_pago = 1 need not mean paid
_ANSWERS = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "si", "s", "verdadero"), 1)
_ANSWERS |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "falso"), -1)


class Favoured(NamedTuple):
    """The class that gets the points. Unless it `is_good`, neither class is called good or bad."""

    code: int
    is_good: bool


def favoured_class(schema: Schema, weights: Floats, named: Level | None = None) -> Favoured:
    """The class `named`; else the one that the labels' words show; else the commoner one.

    That one is good only if it has two thirds of the training `weights`.
    """
    if named is not None:
        return Favoured(class_code(schema, named), True)
    if (good := good_by_words(schema.class_column)) is not None:
        return Favoured(good, True)
    commoner = int(weights.argmax())
    # Of "bad" and "very bad" neither is good, however common.
    is_worded = any(_tones(schema.class_column))
    return Favoured(commoner, not is_worded and bool(weights.max() >= _MAJORITY * weights.sum()))


def event_class(schema: Schema, weights: Floats, named: Level | None = None) -> int:
    """Of two classes, that whose risk is given: `named`, else the yes, the bad or the rarer one."""
    if named is not None:
        return class_code(schema, named)
    if (yes := yes_level(schema.class_column)) is not None:
        return yes
    if (good := good_by_words(schema.class_column)) is not None:
        return 1 - good
    return int(weights[1] <= weights[0])


def yes_level(column: Column) -> int | None:
    """The one level that is called yes, sí, true or 1. A code's label speaks for it."""
    levels = [str(level) for level in column.levels or ()]
    labels = [own or level for level, own in zip(levels, column.level_labels, strict=False)]
    # Under labels that say nothing, 1 is yes only beside 0: surveys number their answers from 1.
    is_coded = sorted(levels) == ["0", "1"] and good_by_words(column) is None
    for names in (labels or levels, levels if is_coded else []):
        texts = [skeleton(name) for name in names]
        answers = [_ANSWERS.get(text, 0) for text in texts]
        if answers.count(1) == 1:
            yes = answers.index(1)
            is_letter = texts[yes] in ("y", "t", "s")  # S may be a size, or south
            if not is_letter or sorted(answers) == [-1, 1]:
                return yes
    return None


def good_by_words(target: Column) -> int | None:
    """The good one of two classes, if their labels say so."""
    first, second = _tones(target)
    return None if first == second else int(second > first)


def _tones(target: Column) -> list[int]:
    """1 for each class that sounds good, -1 for bad, and 0 for neither."""
    levels = [str(level) for level in target.levels or ()]
    labels = [own or level for level, own in zip(levels, target.level_labels, strict=False)]
    for texts in (labels, levels):
        if any(tones := [_tone(text) for text in texts]):
            return tones
    # "yes" and "high" say nothing until they are read with the column: default = yes.
    texts = [skeleton(text) for text in labels or levels]
    answers = [_ANSWERS.get(text, 0) for text in texts]
    for name in (target.name, target.title):
        tones = list(set(_word_tones(name)))
        is_question = tones == [-1] or (tones == [1] and not _KIND & {*_words(name)})
        if is_question and sorted(answers) == [-1, 1]:
            return [tones[0] * answer for answer in answers]
        if {*texts} <= _HIGH | _LOW and _RISK & {*_words(name)}:
            return [1 if text in _LOW else -1 for text in texts]
    return [0] * len(levels)


def _tone(label: str) -> int:
    """A bad word outweighs a good one, as in "paid late" and "mal pagador"."""
    return min(_word_tones(label), default=0)


def _word_tones(text: str) -> list[int]:
    """That of each telling word. A negation turns those of its own clause."""
    tones = []
    for condition in re.split(r"[,;:=/()]|\s[-–]\s|\s(?i:but|pero)\s", text):
        words, found = _words(condition), []
        for place, word in enumerate(words):
            stem = _NEGATING_PREFIX.sub("", word)
            pair = " ".join(words[place : place + 2])
            tone = _listed(word) or _listed(pair) or -_listed(stem)
            if not tone and word in _RISK:
                tone = bool(_LOW & {*words}) - bool(_HIGH & {*words})
            # It follows its word only as in "disease free".
            near = [*words[:place], *{"free"} & {*words[place + 1 : place + 2]}]
            if tone:
                found.append((tone, any(map(_NEGATION.fullmatch, near))))
        # "no mal pagador" negates the whole of "mal pagador".
        negated = [tone for tone, is_negated in found if is_negated]
        tones += [tone for tone, is_negated in found if not is_negated]
        if negated:
            tones.append(-min(negated))
    return tones


def _listed(words: str) -> int:
    return bool(re.fullmatch(_GOOD, words)) - bool(re.fullmatch(_BAD, words))


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)  # NoDefault
    return re.findall(r"[a-z]+(?:'t)?", skeleton(spaced))
