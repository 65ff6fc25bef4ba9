"""Labelled text is a list of pieces, each with the index of its label in `unremember.pii.names.LABELS`."""

NOTHING, PERSON, PLACE, ADDRESS = range(4)
UNKNOWN = -1  # Seen as context, and not learnt from.

Pieces = list[tuple[str, int]]
