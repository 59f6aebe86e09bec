"""The three defenses of the ensemble paper. Each works on any `Detector`."""
