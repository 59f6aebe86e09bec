"""The terminal, the report and the board."""
