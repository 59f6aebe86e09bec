"""Pinned downloads, the tasks and users' own files."""
