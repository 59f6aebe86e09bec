"""Bridges to other libraries' models and attacks."""
