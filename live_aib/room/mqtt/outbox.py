"""The events that the broker has not confirmed: a cursor into the sessions' logs."""

from collections import deque

from live_aib.session.journal import Journal

MAX_SESSIONS = 100  # that wait for an absent broker; older ones remain in their folders only


class Outbox:
    """It holds no event itself, so a broker may be away for any time."""

    def __init__(self) -> None:
        self._journals: deque[Journal] = deque()
        self._cursor = 0  # in the first journal

    def __len__(self) -> int:
        return sum(map(len, self._journals)) - self._cursor

    def add(self, journal: Journal) -> None:
        """The next session's log."""
        self._journals.append(journal)
        if len(self._journals) > MAX_SESSIONS:
            del self._journals[1]  # the first may be in flight

    def peek(self, count: int) -> list[bytes]:
        """Up to `count` of the oldest unconfirmed events."""
        while self._journals:
            journal = self._journals[0]
            try:
                lines = journal.read(self._cursor, count)
            except OSError:  # somebody has removed an earlier session's folder
                lines = []
            if lines or not journal.closed:
                return lines
            self._journals.popleft()
            self._cursor = 0
        return []

    def confirm(self) -> None:
        """The broker has the oldest."""
        self._cursor += 1
