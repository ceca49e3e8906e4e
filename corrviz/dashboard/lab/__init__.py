"""The parts of the Fourier lab."""
