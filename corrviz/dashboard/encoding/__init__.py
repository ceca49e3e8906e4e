"""The parts of the Encoding page."""
