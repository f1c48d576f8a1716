"""How progress bars look: quiet for quick steps, and sparse when they go to a log."""

import sys
from typing import Any

PROGRESS: dict[str, Any] = {
    "delay": 2,
    "leave": False,
    "mininterval": 0.2 if sys.stderr is not None and sys.stderr.isatty() else 10,
}
