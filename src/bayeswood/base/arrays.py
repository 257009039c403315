"""Names for the array types used throughout."""

from typing import Any, TypeAlias

import numpy as np

# Not npt.NDArray, which newer NumPy makes an alias that the model file's decoder cannot compare.
Floats: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.int32]]
Indices: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.intp]]
Mask: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]
