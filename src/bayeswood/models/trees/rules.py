"""Any tree as a list of rules, one for each leaf."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bayeswood.base.numerals import amount
from bayeswood.base.phrases import Message, joined
from bayeswood.cells.values import Level
from bayeswood.documents.blocks import Document, Preformatted
from bayeswood.documents.shown import Shown
from bayeswood.models.predictor import most_probable
from bayeswood.models.trees.branch_tests import BranchTest, branch_tests
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import Column


class Rule(NamedTuple):
    """One leaf. `weight` is the training weight that reached it, `errors` the part it misses."""

    conditions: tuple[BranchTest, ...]
    prediction: Level
    probabilities: dict[Level, float]
    weight: float
    errors: float


class Rules(Shown):
    """A tree's rules, in the order of its printed leaves. No row meets two of them."""

    def __init__(self, target: Column, rules: Sequence[Rule]) -> None:
        self.target, self._column, self._rules = target.name, target, rules
        self._names = dict(zip(target.levels or (), target.labels, strict=True))

    def __len__(self) -> int:
        return len(self._rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __getitem__(self, number: int) -> Rule:
        return self._rules[number]

    def to_dict(self) -> dict[str, Any]:
        """The rules as plain data, as `--json` prints them."""
        rules = [
            rule._asdict()
            | {
                "conditions": [condition.to_dict() for condition in rule.conditions],
                "probabilities": {str(label): p for label, p in rule.probabilities.items()},
            }
            for rule in self
        ]
        return {"target": self.target, "classes": list(self[0].probabilities), "rules": rules}

    def _document(self) -> Document:
        return Document(
            [Preformatted(lambda words: "\n".join(words.text(self._line(r)) for r in self))]
        )

    def _line(self, rule: Rule) -> str:
        texts = [(test.text(test.column.shown), test.has_alternatives) for test in rule.conditions]
        asked = (joined(["(", text, ")"]) if has_or else text for text, has_or in texts)
        support = Message("no training rows")
        if rule.weight:
            share = rule.probabilities[rule.prediction]
            support = Message("{share:.0%} of {rows}", share=share, rows=amount(rule.weight))
        answer = joined(
            [self._column.shown, " = ", self._names[rule.prediction], " (", support, ")"]
        )
        if not rule.conditions:
            return Message("ALWAYS {answer}", answer=answer)
        return Message(
            "IF {tests} THEN {answer}", tests=joined(asked, Message(" AND ")), answer=answer
        )


def tree_rules(tree: Tree) -> Rules:
    """The tests on the way to each leaf, with those on one column merged into one condition."""
    classes, labels = tree.schema.classes, most_probable(tree.answers)
    rules = []
    waiting: list[tuple[int, dict[str, BranchTest]]] = [(0, {})]
    while waiting:
        node, path = waiting.pop()
        if not tree.n_children[node]:
            weight = float(tree.weights[node])
            errors = weight - float(tree.class_weights[node, labels[node]])
            answer = dict(zip(classes, tree.answers[node].tolist(), strict=True))
            rules.append(Rule(tuple(path.values()), classes[labels[node]], answer, weight, errors))
            continue
        branches = zip(tree.children(node), branch_tests(tree, node), strict=True)
        for child, asked in reversed(list(branches)):
            name = asked.column.name
            waiting.append((child, path | {name: asked & path[name] if name in path else asked}))
    return Rules(tree.schema.class_column, rules)
