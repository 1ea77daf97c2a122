"""The synchronous, deterministic diarizer: blocks of audio in, events out."""
