policies:
  - id: policy-pii-customer
    description: Personal data that customers give to our agents
    memory_types: [episodic, semantic, shared_state]
    retention_days: 90
    legal_basis: Contract
    purge_strategy: hard_delete
    applies_to_agents: [customer_support_agent, summariser_agent]

  - id: policy-financial-transactions
    description: Context behind payments and invoices
    memory_types: [episodic, provenance_log]
    retention_days: 2555  # seven years
    legal_basis: Bookkeeping
    purge_strategy: archive_then_delete
    applies_to_agents: [billing_agent]

  - id: policy-internal-ops
    description: Day-to-day operations, nothing personal
    memory_types: [semantic, shared_state]
    retention_days: 365
    purge_strategy: soft_delete
    applies_to_agents: ["*"]
