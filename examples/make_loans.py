"""Writes an invented book of personal loans, for docs/credit-guide.md. No borrower in it exists.

loans.csv has the loans of 2022 and 2023, and loans-2024.csv those of the next year, in which the
South fell on hard times. applications.csv is a month that has no outcomes yet, and whose feed is
broken: it gives income by the year. bureau-sample.csv is a balanced sample of another such book,
with a credit bureau's special codes, and bureau-2024.csv is that book's next year.
Run it from the project's folder: python examples/make_loans.py
"""

import csv
from pathlib import Path

import numpy as np

HOMES = {"rent": 0.0, "mortgage": -0.65, "owner": -0.65, "parents": 0.0}  # in log odds of bad
PURPOSES = {"car": 0.0, "furniture": 0.0, "repairs": 0.0, "studies": 0.0, "business": 0.85}


def loans(
    n: int, first_number: int, seed: int, hardship: float = 0.0, has_codes: bool = False
) -> dict[str, list]:
    """The columns. `hardship` is added to the log odds of a bad loan in the South."""
    rng = np.random.RandomState(seed)
    age = (20 + rng.gamma(3.5, 5.5, n)).clip(20, 75).astype(int)
    years_in_job = np.minimum(rng.gamma(1.3, 1.2 + (age - 20) / 6), age - 18).astype(int)
    income = (np.exp(rng.normal(7.6 + 0.012 * years_in_job, 0.42)) / 10).round().astype(int) * 10
    amount = (income * np.exp(rng.normal(1.0, 0.55, n)) / 100).round().clip(5).astype(int) * 100
    strain = rng.normal(size=n)  # unseen, and behind both the use of credit and the late payments
    card_use = (100 / (1 + np.exp(0.5 - 0.7 * strain - rng.normal(0, 1, n)))).astype(int)
    late_payments = rng.poisson(np.exp(-1.3 + 0.6 * strain))
    is_settled = rng.random_sample(n) < (age - 12) / 55
    home = np.where(
        is_settled,
        rng.choice(["mortgage", "owner"], n, p=[0.65, 0.35]),
        rng.choice(["rent", "parents"], n, p=[0.8, 0.2]),
    )
    purpose = rng.choice(list(PURPOSES), n, p=[0.32, 0.2, 0.22, 0.1, 0.16])
    region = rng.choice(["North", "Centre", "South"], n, p=[0.3, 0.45, 0.25])
    has_no_payslip = rng.random_sample(n) < 0.08
    log_odds = (
        -3.25
        + 0.032 * (card_use - 30).clip(0, 60)
        + 0.85 * (late_payments >= 1)
        + 0.85 * (late_payments >= 2)
        + 0.85 * (years_in_job < 2)
        + np.where(has_no_payslip, 1.1, 0.9 * (income <= 1500))
        + 0.65 * (amount > 10_000)
        + np.array([HOMES[each] for each in home])
        + np.array([PURPOSES[each] for each in purpose])
        + hardship * (region == "South")
    )
    if has_codes:  # -9 is no file at the bureau, which is risky; -8, not reported, says nothing
        has_no_file, is_unreported = rng.random_sample((2, n)) < [[0.06], [0.03]]
        log_odds += 1.3 * has_no_file - 0.8
        card_use = np.where(has_no_file, -9, np.where(is_unreported, -8, card_use))
        late_payments = np.where(has_no_file, -9, late_payments)
    is_bad = rng.random_sample(n) < 1 / (1 + np.exp(-log_odds))
    columns = {
        "loan": np.arange(first_number, first_number + n),
        "region": region,
        "age": age,
        "home": home,
        "years_in_job": years_in_job,
        "income": np.where(has_no_payslip, None, income),
        "card_use": card_use,
        "late_payments": late_payments,
        "purpose": purpose,
        "amount": amount,
        "status": np.where(is_bad, "bad", "good"),
    }
    return {name: values.tolist() for name, values in columns.items()}


def balanced(columns: dict[str, list], n_each: int) -> dict[str, list]:
    """The first so many good loans and bad loans."""
    status = np.array(columns["status"])
    rows = sorted(
        row for each in ("good", "bad") for row in np.flatnonzero(status == each)[:n_each]
    )
    return {name: [values[row] for row in rows] for name, values in columns.items()}


def books() -> dict[str, dict[str, list]]:
    """The columns of each file."""
    month = loans(400, 30_001, seed=3)
    month["income"] = [income and 12 * income for income in month["income"]]
    del month["status"]
    return {
        "loans.csv": loans(5000, 10_001, seed=4),
        "loans-2024.csv": loans(2000, 20_001, seed=2, hardship=0.7),
        "applications.csv": month,
        "bureau-sample.csv": balanced(loans(10_000, 40_001, seed=5, has_codes=True), 800),
        "bureau-2024.csv": loans(2000, 50_001, seed=6, hardship=0.7, has_codes=True),
    }


if __name__ == "__main__":
    for name, columns in books().items():
        with Path(__file__).with_name(name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerows([columns, *zip(*columns.values(), strict=True)])
