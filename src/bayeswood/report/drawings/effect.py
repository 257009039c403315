"""One attribute's effect: bars for a few values, or lines over a scale of numbers."""

import numpy as np

from bayeswood.base.language import Language
from bayeswood.documents.fitting import wrapped
from bayeswood.report.classes import Classes, colour
from bayeswood.report.drawings.axes import HALVES, Axes, round_numbers
from bayeswood.report.drawings.bars import BAR, row_labels
from bayeswood.report.drawings.canvas import GRID, INK, LEADING, SMALL, SOFT, Canvas, Pen
from bayeswood.report.labels import number_label
from bayeswood.report.model.effects import Effect
from bayeswood.schema.kinds import DATE

_WIDTH = 290
_MOST_LINES, _LEAST_SHARE = 5, 0.005


def effect_drawing(effect: Effect, classes: Classes, words: Language) -> Canvas:
    canvas, followed = Canvas(effect.column.shown), classes.followed
    if effect.labels is None:
        notes = _lines(canvas, effect, classes, words)
    elif followed is None:
        notes = _likeliest(canvas, effect, classes, words)
    else:
        notes = _bars(canvas, effect, classes, words, followed)
    if followed is not None:
        label, share = classes.labels[followed], words.percent(classes.shares[followed], 0)
        usual = words.say(
            "Probability of “{label}”; dashed, the {share} of all cases.", label=label, share=share
        )
        notes.insert(0, usual)
    for value, answer in effect.apart:
        code = int(answer.argmax()) if followed is None else followed
        label, share = classes.labels[code], words.percent(answer[code], 0)
        notes.append(
            words.say("With {value}: {share} for “{label}”.", value=value, share=share, label=label)
        )
    canvas.note(" ".join(notes), _WIDTH)
    canvas.heading(canvas.title, _WIDTH)
    return canvas


def _bars(
    canvas: Canvas, effect: Effect, classes: Classes, words: Language, followed: int
) -> list[str]:
    length, usual = 120, 120 * classes.shares[followed]
    middles = row_labels(canvas, effect.labels or (), 132, gap=3)
    for y, share in zip(middles, effect.probabilities[:, followed], strict=True):
        canvas.rect(0, y - BAR / 2, length, BAR, fill=GRID)
        canvas.rect(0, y - BAR / 2, length * share, BAR, fill=classes.colours[followed])
        canvas.text(words.percent(share, 0), length + 32, y, size=SMALL, anchor="end", fill=SOFT)
    canvas.line([(usual, -2), (usual, canvas.bottom + 2)], INK, stroke_dasharray="3 3")
    note = words.say("The two extremes; values not shown: {n}.", n=words.amount(effect.n_more))
    return [note] if effect.n_more else []


def _likeliest(canvas: Canvas, effect: Effect, classes: Classes, words: Language) -> list[str]:
    """Each class is named beside its bar, since many cannot be told apart by colour."""
    length, top = 44, 0.0
    most = 3 if len(effect.probabilities) <= 8 else 2
    for label, answer in zip(effect.labels or (), effect.probabilities, strict=True):
        codes = np.argsort(-answer, kind="stable")[:most]
        end = canvas.lines(wrapped(label, 84, most=4), -8, top, anchor="end")
        y = top + 6 * LEADING
        for code in codes[answer[codes] >= min(_LEAST_SHARE, answer.max())]:
            canvas.rect(0, y - 5, length, 10, fill=GRID)
            canvas.rect(0, y - 5, length * answer[code], 10, fill=classes.colours[code])
            share = words.percent(answer[code], 0)
            canvas.text(share, length + 30, y, size=SMALL, anchor="end", fill=SOFT)
            lines, half = wrapped(classes.labels[code], 132, SMALL, most=3), SMALL * LEADING / 2
            y = canvas.lines(lines, length + 34, y - half, size=SMALL) + half
        top = max(end, canvas.bottom) + 6
    notes = [words.say("The most probable classes, up to {n} for each value.", n=most)]
    if effect.n_more:
        notes.append(
            words.say("Less telling values not shown: {n}.", n=words.amount(effect.n_more))
        )
    return notes


def _lines(canvas: Canvas, effect: Effect, classes: Classes, words: Language) -> list[str]:
    assert effect.numbers is not None
    axes, numbers, answers = Axes(canvas, 236, 116), effect.numbers, effect.probabilities
    low, high = numbers[0], numbers[-1]
    ticks = round_numbers(low, high, 3 if effect.column.kind is DATE else 6)
    placed = (((tick - low) / (high - low), tick) for tick in ticks if low <= tick <= high)
    axes.frame([(x, number_label(effect.column, tick)) for x, tick in placed], HALVES)
    xs = ((numbers - low) / (high - low)).tolist()
    if (followed := classes.followed) is not None:
        axes.guide((0, classes.shares[followed]), (1, classes.shares[followed]))
        points = [axes.at(*point) for point in zip(xs, answers[:, followed], strict=True)]
        canvas.curve(points, Pen(classes.colours[followed]))
        return []
    moved = sorted(classes.ranked, key=lambda code: -np.ptp(answers[:, code]))[:_MOST_LINES]
    codes = [code for code in classes.ranked if code in moved]
    is_all = len(codes) == len(classes.ranked)
    pens = [Pen(colour(k), k) for k in range(len(codes))]
    for code, pen in zip(codes, pens, strict=True):
        axes.plot(list(zip(xs, answers[:, code].tolist(), strict=True)), pen)
    canvas.legend(zip(pens, (classes.labels[code] for code in codes), strict=True), _WIDTH)
    if is_all:
        return [words.say("The probability of each class.")]
    return [words.say("The probability of the {n} classes that it affects most.", n=len(codes))]
