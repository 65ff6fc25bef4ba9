"""The stated limits. Input beyond one is refused before it reaches Kafka. The comments go into docs/reference.md."""

CONTENT_CHARS = 64_000  # A memory's content.
CHECKPOINT_CHARS = 1_000_000  # The content of a checkpoint.
METADATA_CHARS = 16_000  # A memory's metadata, as JSON.
NESTING = 32  # Levels of JSON in content or metadata.
NAME_CHARS = 512  # A subject, key, source, thread or idempotency key.
LABEL_CHARS = 64  # An agent, pipeline, purpose, case or staff label.
QUERY_CHARS = 8_000  # A query.
ABOUT = 64  # People in `about`.
SOURCES = 1_000  # Memories in `derived_from`.
IDS = 10_000  # Ids in one call.
BATCH = 1_000  # Items in one request. The client sends a longer `remember_many` in parts.
PAGE = 1_000  # Memories on one page.
FILTER_TERMS = 200  # Terms in a `where` filter.
REQUEST_BYTES = 8 * 2**20  # A request's body.
FORM_BYTES = 256 * 2**10  # The body of a request without a token, such as a form of the dashboard.
HEADER_BYTES = 64 * 2**10  # A request's line and headers.
HEADER_SECONDS = 10  # For a request's headers to arrive.
REQUEST_SECONDS = 20  # For a request's body to arrive.
STALLED_SECONDS = 120  # For a caller to take any more of an answer.
CONNECTIONS = 2_000  # Connections to one gateway. Beyond that, idle ones are closed to make room.
