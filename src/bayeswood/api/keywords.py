"""The types of `**options`, for editors. scripts/make_keywords.py writes this file."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict


class ScoringKeywords(TypedDict, total=False):
    encoding: str | None
    delimiter: str | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy"] | None
    header_row: int | None
    fold_levels: bool
    not_missing: str | Sequence[str]
    sheet: str | int | None
    table: str | None
    query: str | None
    memory: str | int
    scheduler: str | None


class ReadKeywords(TypedDict, total=False):
    weight: str | None
    survey_weight: str | None
    id: str | Sequence[str]
    ignore: str | Sequence[str]
    nominal: str | Sequence[str]
    numeric: str | Sequence[str]
    text: str | Sequence[str]
    missing: Any
    encoding: str | None
    delimiter: str | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy"] | None
    header_row: int | None
    fold_levels: bool
    not_missing: str | Sequence[str]
    sheet: str | int | None
    table: str | None
    query: str | None


class JobKeywords(ReadKeywords, total=False):
    memory: str | int
    scheduler: str | None
    seed: int
    threads: int | None


class FitKeywords(JobKeywords, total=False):
    significance: float
    binning: Literal["equal-frequency", "equal-width", "mdl", "chimerge", "1r"]
    bins: int
    cuts: Any
    special: Any
    alpha: float
    smoothing_k: Literal["levels", "attributes"] | float
    prior: Any
    max_cells: int
    min_leaf: float | None
    max_depth: int | None
    pruning_confidence: float
    prune: bool
    subtree_raising: bool
    good: str | int | float | bool | None
    points: float
    odds: float
    points_to_double: float
    lines: int
    max_conditions: int
    slopes: bool
    monotone: Any
    min_share: float | None
    keep: str | Sequence[str]
    cost_complexity: float | None
    bonferroni: bool
    max_parents: int | None
    min_reliability: float
    ridge: Literal["auto"] | float
    event: str | int | float | bool | None
    density: Any
    tree_on: Literal["raw", "bins"]
    equivalent_sample_size: float
    score: Literal["bic", "mdl", "aic", "loglik", "bdeu", "k2", "bdj"]
    required: Any
    forbidden: Any
    tiers: Any
    order: str | Sequence[str]
    search: Literal["orders", "hill-climbing", "tabu", "b", "k2", "pc"]
    start: Any
    restarts: int
    tabu_length: int
    independence_test: Literal["g2", "chi2", "g2-adjusted", "chi2-adjusted"]
    max_given: int | None
    max_interactions: int | None
    max_attributes: int | None
    max_points: int
    sample_fraction: float
    trees: int
    top_levels: int


class EvaluateKeywords(FitKeywords, total=False):
    repeats: int
    leave_one_out: bool
    split: float | None
    group: str | None
    group_copies: bool | None
    metric: Literal["accuracy", "log_loss", "roc_auc"]
    min_confidence: float | None
    min_margin: float | None
    costs: Any
    risk_thresholds: float | Sequence[float]
    bootstrap: int
    score_columns: str | Sequence[str]


class StudyKeywords(ScoringKeywords, total=False):
    weight: Any
    survey_weight: Any
    id: Any
    ignore: Any
    nominal: Any
    numeric: Any
    text: Any
    missing: Any
    seed: int
    threads: int | None
    significance: float
    binning: Literal["equal-frequency", "equal-width", "mdl", "chimerge", "1r"]
    bins: int
    cuts: Any
    special: Any
    alpha: float
    smoothing_k: Literal["levels", "attributes"] | float
    prior: Any
    max_cells: int
    min_leaf: float | None
    max_depth: int | None
    pruning_confidence: float
    prune: bool
    subtree_raising: bool
    good: str | int | float | bool | None
    points: float
    odds: float
    points_to_double: float
    lines: int
    max_conditions: int
    slopes: bool
    monotone: Any
    min_share: float | None
    keep: str | Sequence[str]
    cost_complexity: float | None
    bonferroni: bool
    max_parents: int | None
    min_reliability: float
    ridge: Literal["auto"] | float
    event: str | int | float | bool | None
    density: Any
    tree_on: Literal["raw", "bins"]
    equivalent_sample_size: float
    score: Literal["bic", "mdl", "aic", "loglik", "bdeu", "k2", "bdj"]
    required: Any
    forbidden: Any
    tiers: Any
    order: str | Sequence[str]
    search: Literal["orders", "hill-climbing", "tabu", "b", "k2", "pc"]
    start: Any
    restarts: int
    tabu_length: int
    independence_test: Literal["g2", "chi2", "g2-adjusted", "chi2-adjusted"]
    max_given: int | None
    max_interactions: int | None
    max_attributes: int | None
    max_points: int
    sample_fraction: float
    trees: int
    top_levels: int
    folds: int | None
    repeats: int
    leave_one_out: bool
    split: float | None
    test: str | None
    group: Any
    group_copies: bool | None
    metric: Literal["accuracy", "log_loss", "roc_auc"]
    min_confidence: float | None
    min_margin: float | None
    costs: Any


class ScaleKeywords(TypedDict, total=False):
    good: str | int | float | bool | None
    points: float
    odds: float
    points_to_double: float


class DecideKeywords(ScoringKeywords, total=False):
    min_confidence: float | None
    min_margin: float | None
    costs: Any
    cutoff: float | None
    good: str | int | float | bool | None
    points: float
    odds: float
    points_to_double: float


class TableKeywords(DecideKeywords, total=False):
    id: str | Sequence[str]
    with_score: bool
    with_label: bool
    with_row: bool
    reasons: int
    fail_on_drift: bool
    reason_codes: Any


class ValidateKeywords(DecideKeywords, total=False):
    weight: str | None
    survey_weight: str | None
    event: str | int | float | bool | None
    risk_thresholds: float | Sequence[float]
    seed: int
    threads: int | None


class ExportKeywords(TypedDict, total=False):
    reason_codes: Any
    sql_table: str
    sql_keep: str | Sequence[str]
    dialect: str | None
    name: str
    cutoff: float | None
    reasons: int | None


class LimitKeywords(TypedDict, total=False):
    max_cells: int


class QueryKeywords(LimitKeywords, total=False):
    seed: int
    samples: int | None


class NodeKeywords(JobKeywords, total=False):
    samples: int | None
    max_cells: int


class ScoreKeywords(JobKeywords, total=False):
    equivalent_sample_size: float


class TablesKeywords(ScoreKeywords, total=False):
    max_cells: int
    significance: float
    binning: Literal["equal-frequency", "equal-width", "mdl", "chimerge", "1r"]
    bins: int
    cuts: Any
    special: Any
    gaussian: bool
    parameters: Literal["laplace", "frequency", "dirichlet"]
    alpha: float
    em: bool


class LearnKeywords(TablesKeywords, total=False):
    score: Literal["bic", "mdl", "aic", "loglik", "bdeu", "k2", "bdj"]
    required: Any
    forbidden: Any
    tiers: Any
    order: str | Sequence[str]
    max_parents: int | None
    search: Literal["orders", "hill-climbing", "tabu", "b", "k2", "pc"]
    start: Any
    restarts: int
    tabu_length: int
    independence_test: Literal["g2", "chi2", "g2-adjusted", "chi2-adjusted"]
    max_given: int | None
