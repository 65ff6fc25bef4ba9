"""Exports the audit trail, and verifies it with nothing but a public key."""
