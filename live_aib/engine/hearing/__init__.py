"""From the microphones' samples to one beam: faulty channels, delays and beamforming."""
