"""Reference detectors and defenses."""
