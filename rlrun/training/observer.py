"""What a run tells whoever started it."""

import sys
from typing import Any


class Observer:
    """This one passes on notes, and ignores the rest."""

    def started(self, description: str) -> None:
        """How the environment was understood."""

    def progress(self, step: int, recent_return: float | None, evaluation: float | None) -> None:
        pass

    def evaluated(self, row: dict[str, Any]) -> bool:
        """True ends the run."""
        return False

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
