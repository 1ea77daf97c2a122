"""Finished recordings: diarizing whole archives, and scoring the result against labels."""
