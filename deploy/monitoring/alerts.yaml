# Prometheus alert rules. Every gateway reports the whole deployment's gauges, hence `max`.
groups:
  - name: unremember
    rules:
      - alert: UnrememberGatewayDown
        expr: absent(unremember_refusing_writes)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No gateway is being scraped."
          description: "Check that a gateway runs, and that Prometheus reaches its /metrics."

      - alert: UnrememberServiceDown
        expr: min by (service) (unremember_service_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A gateway cannot use {{ $labels.service }}."
          description: "Run `unremember doctor`."

      - alert: UnrememberReadModelBehind
        expr: max(unremember_partitions_behind) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Postgres is behind Kafka, so some tenants are not served."
          description: "Wait if a rebuild is running. Otherwise read the gate's log."

      - alert: UnrememberGateStalled
        expr: max(unremember_queue_age_seconds{queue="commands"}) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Commands, and so erasures, are waiting for the gate."
          description: "Read the gate's log."

      - alert: UnrememberTaggerBehind
        expr: max(unremember_queue_age_seconds{queue="memory"}) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Writes wait more than a minute for the tagger."
          description: "Read the tagger's log, or add taggers."

      - alert: UnrememberRefusingWrites
        expr: max(unremember_refusing_writes) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A backlog or a filling disk is refusing new writes."
          description: "Run `unremember doctor`, which says which."

      - alert: UnrememberDiskFilling
        expr: min by (disk) (predict_linear(unremember_disk_free_bytes[6h], 86400)) < 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The disk {{ $labels.disk }} will be full within a day."
          description: "Enlarge it."

      - alert: UnrememberErrors
        expr: sum(increase(unremember_refusals_total{reason="error"}[10m])) > 0
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: "A gateway answered with an internal error."
          description: "Its log says where."

      - alert: UnrememberSlowRecall
        expr: histogram_quantile(0.99, sum by (le) (rate(unremember_request_seconds_bucket{operation="recall"}[10m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One recall in a hundred takes more than a second."
          description: "Add gateways, or raise UNREMEMBER_SEARCH_CACHE_MB."

      - alert: UnrememberPurgeOverdue
        expr: max(unremember_oldest_overdue_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Expired memories are hidden, but have not been purged."
          description: "Read the janitor's log, and check the vault."

      - alert: UnrememberTranscriptOverdue
        expr: max(unremember_oldest_overdue_transcript_seconds) > 3600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A transcript is still stored an hour after it expired."
          description: "Read the janitor's log."

      - alert: UnrememberRemovalStuck
        expr: max(unremember_deletion_wait_seconds{stage="hidden"}) > 900
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A deletion has not been mirrored to the vault."
          description: "Read the janitor's log, and check the vault."

      - alert: UnrememberScrubStuck
        expr: max(unremember_deletion_wait_seconds{stage="removed"}) > 10800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Removed text has waited three hours for a scrub."
          description: "Run `unremember scrub`, which says why."

      - alert: UnrememberDeletionPastDue
        expr: max(unremember_deletions_past_due) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An erasure is past its due date, and not scrubbed."
          description: "Tell the privacy officer. The receipt says what it waits for."

      - alert: UnrememberBackupOld
        expr: max(unremember_newest_backup_age_seconds) > 172800
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The newest backup is more than two days old."
          description: "Run `unremember backup`, and check UNREMEMBER_BACKUP_EVERY."

      - alert: UnrememberHoldPastReview
        expr: max(unremember_holds_past_review) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A hold or restriction is past its review date."
          description: "Tell the privacy officer."
