"""Who speaks when, while the meeting goes on."""
