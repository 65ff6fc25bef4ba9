"""Exports and verifies the audit trail, with no database. docs/audit.md describes the formats.

`trail.Trail` reads a tenant's trail from Kafka, and `bundle.save` writes it to a file. `verifying.verify_file` and
`receipts.verify_receipt` need only a public key.
"""
