"""The session folder: `events.jsonl` is the record, and `turns.rttm` its final timeline."""
