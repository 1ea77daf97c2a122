"""Functions from arrays to arrays. No I/O, clock or settings; time is always the first axis."""
