"""Keeping the board up to date. Nothing here imports a submission: each runs in a process of its own."""
