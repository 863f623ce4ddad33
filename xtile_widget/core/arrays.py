"""Array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
# Kernels wrap a constant argument in np.bool_ or np.int64, or Numba would compile a version for that value.
Boolean = bool | np.bool_
Integer = int | np.integer[Any]
