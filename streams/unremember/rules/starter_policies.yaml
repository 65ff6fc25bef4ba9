# How long memories are kept. See what an edit would do with: unremember policy check FILE
#
# Of the policies that match a memory, the shortest retention wins; on a tie, the strictest strategy.
# A shorter retention also reaches existing memories, and waits for confirmation if it would destroy some soon.
# Passwords, keys and tokens are refused unless a policy redacts or allows them.
# These periods are a starting point, not legal advice.

policies:
  - id: transcripts
    description: Raw turns of a conversation, kept only until facts are extracted from them
    memory_types: [transcript]
    applies_to_agents: ["*"]  # any agent, or none
    retention_hours: 24
    purge_strategy: hard_delete  # leaves only a tombstone

  - id: personal-data
    description: Anything with a subject, about a person, or in which the scanner finds personal data
    applies_to_pii: true  # with no memory_types, this matches personal data of any type and nothing else
    applies_to_agents: ["*"]
    retention_days: 90
    purge_strategy: hard_delete
    # legal_basis: Contract, GDPR Art. 6(1)(b)
    # refuse_pii: [CREDIT_CARD]
    # redact_pii: [US_SSN, IBAN_CODE]

  - id: shared-memory
    description: What agents know that is about nobody
    memory_types: [episodic, semantic, shared_state, provenance_log, checkpoint]
    applies_to_agents: ["*"]
    retention_days: 365
    review_days: 90
    purge_strategy: soft_delete  # also leaves a row without content; it is no undo

  # - id: invoices
  #   applies_to_agents: [billing_agent]
  #   retention: 7 years  # the shorter policies above still decide how long it is served
  #   keep_at_least: 7 years  # but until then it is hidden and kept, even after an erasure
  #   purge_strategy: archive_then_delete

# Your own categories, for pii_categories, refuse_pii and redact_pii:
# patterns:
#   - category: EMPLOYEE_ID
#     regex: '\bEMP-\d{6}\b'

receipt_days: 90
backup_days: 30
