"""Audio in and out: files, pipes and microphones become blocks of shape (samples, channels)."""
