"""The one error that users are meant to see."""


class LiveAibError(Exception):
    """A mistake or a fault that the user can mend. The message is one line: the cause, then what to do."""
