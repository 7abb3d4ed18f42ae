"""What the runtime can ask of whoever brought it a message."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Channel:
    """For a process that handles one message and exits. The line server has its own."""

    model: Callable[[str, int], str] | None = None

    def __init__(self) -> None:
        self._postponed: list[Callable[[], None]] = []

    def wait(self, seconds: float) -> None:
        """The answer may take this much longer."""

    def later(self, work: Callable[[], None]) -> None:
        """Do this once the host has its answer."""
        self._postponed.append(work)

    def finish(self) -> None:
        while self._postponed:
            try:
                self._postponed.pop(0)()
            except Exception:  # no room for the log, say: the rest must still be done
                pass
