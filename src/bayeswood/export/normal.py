"""The tail of the normal curve, for the languages that have no `erfc`.

For x from 0 to `FARTHEST`, erfc(x) = exp(-x * x) * P((x - 4) / (x + 4)) / (1 + 2 * x) to 14 digits.
P was found by interpolating at 19 Chebyshev points, in 200-digit arithmetic. Past `FARTHEST` the
tail is far below `LEAST_MASS`, and counts as 0.
"""

FARTHEST = 15.0
LEAST_MASS = 1e-75  # the floor of a `weka` density
COEFFICIENTS = (  # highest power first
    -2.2855341565881052e-07, -1.0116917086977972e-06, 5.211907439520751e-07, 6.045277308804901e-06,
    -1.1209464492838261e-05, -2.458230455839571e-05, 0.0001505563611465325, -0.0001992102108238111,
    -0.0007577458968339854, 0.005031964457683166, -0.01619773933375529, 0.03716751572623449,
    -0.06633036528970966, 0.09373283501376939, -0.10103906606141937, 0.06809705425354139,
    0.015379652103084186, -0.13962111684054768, 1.232995118625551,
)  # fmt: skip
