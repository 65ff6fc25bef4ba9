"""Types, errors, settings and keys that every other package shares."""
