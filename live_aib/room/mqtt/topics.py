"""The topics of a room."""

from urllib.parse import quote, unquote

ONLINE, OFFLINE = b"online", b"offline"
ANY_STATUS = "live-aib/+/status"
_MAX_LEVELS = 32  # brokers drop a client that publishes too deep


class Topics:
    """The room's name is one level: characters that mean something in a topic are written as in a URL."""

    def __init__(self, room: str) -> None:
        level = "".join(quote(c, safe="") if c in "/+#%" or not c.isprintable() else c for c in room)
        self.events, self.state, self.status, self.command, self.replies = (
            f"live-aib/{level}/{leaf}" for leaf in ("events", "state", "status", "command", "replies/")
        )

    def allows_reply(self, topic: str) -> bool:
        """Only the room's own reply topics, and only those that a broker lets a client publish to."""
        publishable = topic.isprintable() and not {"+", "#"} & set(topic) and topic.count("/") < _MAX_LEVELS
        return topic.startswith(self.replies) and publishable


def room_of(topic: str) -> str:
    return unquote(topic.split("/")[1])
