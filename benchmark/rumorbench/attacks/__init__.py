"""The searches. Each yields edits to try and is sent the answers."""
