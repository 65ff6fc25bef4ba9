"""Rebuilding, backing up and restoring."""
