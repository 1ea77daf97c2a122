"""The terminal view: a board folded from the events, drawn on a screen or told in plain lines."""
