"""Trains the embedded model. See README.md in the parent folder."""
