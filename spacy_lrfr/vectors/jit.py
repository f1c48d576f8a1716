"""How numba compiles the inner loops.

numba's cache notices a change only in a function's own file. After editing a function that another
file calls, delete `__pycache__`.
"""

from typing import Any

from numba import njit

# Reference counts on arrays are atomic, and threads would queue for them. The price of turning
# them off is that compiled code cannot allocate or return arrays.
_UNCOUNTED: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
compiled: Any = njit(nogil=True, cache=True, **_UNCOUNTED)
inlined: Any = njit(inline="always", **_UNCOUNTED)
