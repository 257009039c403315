"""What each of a row's values costs it, against the best value that it could have had.

This is for a sum of tables. A card has the same measure as data, in `card_reasons`.
"""

import numpy as np

from bayeswood.base.arrays import Adder, Floats
from bayeswood.explain.points import DECIMALS, Points
from bayeswood.models.factors.term import TermSum


class Shortfall:
    """One attribute's, in log odds of the good class, with the row's other values as they are.

    Nobody can be asked to have a missing value or a special code, so neither is ever the best.
    """

    def __init__(self, points: Points, name: str) -> None:
        model = points.model
        assert points.scale.good is not None
        self._good, self._place = points.scale.good, model.schema.places[name]
        terms = [term for term in model.members[0] if name in term.attributes]
        own = [term for term in terms if len(term.attributes) == 1]
        self._own = TermSum(model.schema, own, model.scale).add_to
        self._whole: Adder | None = None  # all that the value changes, if that is more
        if model.has_parents:  # a missing parent links it to other tables than its own
            self._whole = model.fill_log_scores
        elif len(own) < len(terms):
            self._whole = TermSum(model.schema, terms, model.scale).add_to
        column = model.schema[name]
        self._values = np.arange(column.size - len(column.special), dtype=np.float64)
        cells = np.zeros((len(model.schema.places), len(self._values)))
        cells[self._place] = self._values
        self._own_odds = self._log_odds(self._own, cells)

    def of(self, cells: Floats) -> Floats:
        """Shape (rows,), for `Table.cells`; 0 where no value would do better."""
        own, top = self._log_odds(self._own, cells), self._own_odds.max(initial=-np.inf)
        if self._whole is None:
            return np.maximum(top - own, 0).round(DECIMALS)
        now, changed = self._log_odds(self._whole, cells), cells.copy()
        # A clean record is no reason, even if some interaction favours a worse one.
        best, is_beaten = np.zeros(len(own)), own < top
        for value, odds in zip(self._values, self._own_odds, strict=True):
            changed[self._place] = value
            gain = (self._log_odds(self._whole, changed) - now).round(DECIMALS)
            best = np.maximum(best, gain)
            is_beaten |= (gain > 0) & (odds == top)
        return best * is_beaten

    def _log_odds(self, add: Adder, cells: Floats) -> Floats:
        scores = np.zeros((cells.shape[1], 2))
        add(cells, scores)
        return scores[:, self._good] - scores[:, 1 - self._good]
