"""The threat model: which words may change, and to what."""
