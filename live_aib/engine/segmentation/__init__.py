"""Where there is speech in the beam, and where one voice gives way to another."""
