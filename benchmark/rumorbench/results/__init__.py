"""The result file, and the figures and checks that follow from it."""
