"""Writes ward.csv and ward-later.csv, invented admissions to a medical ward.

Death depends on age, blood pressure, confusion, breathing, urea and the way in; the other columns
are noise. `old_score` is a score that the ward uses already. In the later year fewer patients die
at the same signs. Run it from the project's folder: python examples/make_ward.py
"""

import csv
from pathlib import Path

import numpy as np


def admissions(n_rows: int, first_id: int, start: float, seed: int) -> list[dict[str, object]]:
    """`start` is the log odds of death of a typical patient."""
    rng, rows = np.random.RandomState(seed), list[dict[str, object]]()
    for number in range(first_id, first_id + n_rows):
        age, illness = int(np.clip(rng.normal(68, 14), 18, 99)), rng.normal()
        systolic = round(rng.normal(122 - 8 * illness, 20))
        breaths = round(max(rng.normal(20 + 2 * illness, 4), 9))
        urea = round(float(np.exp(rng.normal(1.9 + 0.15 * illness + (age - 68) / 150, 0.35))), 1)
        confused = rng.random_sample() < 1 / (1 + np.exp(1.9 - 0.6 * illness - (age - 68) / 25))
        emergency, pulse = rng.random_sample() < 0.6, round(rng.normal(86 + 4 * illness, 14))
        log_odds = start + 0.05 * (age - 68) + 1.3 * (systolic <= 100) + 1.2 * confused
        log_odds += 0.11 * (breaths - 20) + 0.9 * np.log(urea / 7) + 0.7 * emergency
        old = (age >= 65) + (systolic <= 90) + (systolic <= 110) + (pulse > 100) + (breaths > 20)
        rows.append(
            {
                "patient": f"P{number:04}",
                "age": age,
                "sex": rng.choice(["female", "male"]),
                "admission": "emergency" if emergency else "planned",
                "systolic": systolic,
                "pulse": pulse,
                "breaths": breaths,
                "confused": "yes" if confused else "no",
                "diabetes": "yes" if rng.random_sample() < 0.25 else "no",
                "urea": "" if rng.random_sample() < 0.06 else urea,
                "old_score": int(old),
                "died": "yes" if rng.random_sample() < 1 / (1 + np.exp(-log_odds)) else "no",
            }
        )
    return rows


if __name__ == "__main__":
    tables = {"ward": admissions(600, 1, -2.7, 1), "ward-later": admissions(400, 601, -3.1, 2)}
    for name, rows in tables.items():
        with (
            Path(__file__).with_name(f"{name}.csv").open("w", encoding="utf-8", newline="") as file
        ):
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
