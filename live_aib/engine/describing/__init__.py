"""Chunks of one voice, and what describes them: the UBM, the voice network and places."""
