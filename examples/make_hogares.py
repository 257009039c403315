"""Write hogares.sav, a synthetic household survey. No row describes a real household.

python make_hogares.py [OUTPUT.sav]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

LABELS = {
    "folio": "Folio del hogar",
    "factor": "Factor de expansión",
    "region": "Región",
    "area": "Área de residencia",
    "miembros": "Miembros del hogar",
    "edad": "Edad del jefe o jefa",
    "educacion": "Nivel educativo",
    "piso": "Material del piso",
    "agua": "Fuente de agua",
    "cuartos": "Número de cuartos",
    "gasto_luz": "Gasto mensual en luz",
    "fecha": "Fecha de la entrevista",
    "pobreza": "Condición de pobreza",
}
VALUE_LABELS = {
    "region": {1: "Costa", 2: "Sierra", 3: "Selva", 4: "Capital"},
    "area": {1: "Urbana", 2: "Rural"},
    "educacion": {1: "Ninguno", 2: "Primaria", 3: "Secundaria", 4: "Superior", 9: "No sabe"},
    "piso": {1: "Tierra", 2: "Madera", 3: "Cemento", 4: "Cerámica"},
    "agua": {1: "Río", 2: "Pozo", 3: "Red pública"},
    "gasto_luz": {0: "No paga", 9999: "No sabe"},
    "pobreza": {0: "No pobre", 1: "Pobre"},
}
# 99 in `edad` is left undeclared, as often happens, for `bayeswood describe` to find.
MISSING_CODES = {"educacion": [9], "gasto_luz": [9999]}


def households(n_rows=2000, seed=0):
    """The survey's rows. Rural households are oversampled, and weigh less for it."""
    rng = np.random.default_rng(seed)
    region = rng.choice([1, 2, 3, 4], n_rows, p=[0.3, 0.35, 0.15, 0.2])
    rural = rng.random(n_rows) < np.array([0.35, 0.65, 0.6, 0.05])[region - 1]
    means = rng.normal(0.4 - 0.8 * rural + 0.3 * (region == 4), 0.9)
    members = 1 + rng.poisson(2.6 + 0.6 * rural)

    def scale(*steps):
        return 1 + np.digitize(means + rng.normal(0, 0.8, n_rows), steps)

    def sometimes(code, share, values):
        return np.where(rng.random(n_rows) < share, code, values)

    light = np.exp(3.4 + 0.5 * means + rng.normal(0, 0.4, n_rows)).round(1)
    days = pd.to_timedelta(rng.integers(0, 180, n_rows), "D")
    return pd.DataFrame(
        {
            "folio": [f"{number:06}" for number in range(1, n_rows + 1)],
            "factor": (np.where(rural, 120, 380) * rng.uniform(0.7, 1.3, n_rows)).round(2),
            "region": region,
            "area": 1 + rural,
            "miembros": members,
            "edad": sometimes(99, 0.04, rng.normal(47, 13, n_rows).clip(18, 88).round()),
            "educacion": sometimes(9, 0.03, scale(-1.5, -0.2, 1.1)),
            "piso": scale(-0.8, -0.2, 1.0),
            "agua": scale(-1.3, -0.4),
            "cuartos": scale(-1.2, -0.3, 0.5, 1.3, 2.0),
            "gasto_luz": sometimes(9999, 0.05, sometimes(0, 0.1 * rural, light)),
            "fecha": (pd.Timestamp("2024-01-08") + days).date,
            "pobreza": (means - 0.25 * members + rng.normal(0, 0.4, n_rows) < -1.5).astype(int),
        }
    )


if __name__ == "__main__":
    pyreadstat.write_sav(
        households(),
        sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("hogares.sav"),
        file_label="Encuesta de hogares (datos sintéticos)",
        column_labels=LABELS,
        variable_value_labels=VALUE_LABELS,
        missing_ranges=MISSING_CODES,
        row_compress=True,
    )
