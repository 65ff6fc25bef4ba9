"""The stated limits. Input beyond one is refused before it reaches Kafka."""

CONTENT_CHARS = 64_000
CHECKPOINT_CHARS = 1_000_000
METADATA_CHARS = 16_000
NESTING = 32
NAME_CHARS = 512  # A subject, key, source, thread or idempotency key.
LABEL_CHARS = 64  # An agent, pipeline, purpose, case or staff label.
QUERY_CHARS = 8_000
ABOUT = 64
SOURCES = 1_000
IDS = 10_000
BATCH = 1_000
PAGE = 1_000
FILTER_TERMS = 200
REQUEST_BYTES = 8 * 2**20
REQUEST_SECONDS = 20  # For a request's body to arrive.
