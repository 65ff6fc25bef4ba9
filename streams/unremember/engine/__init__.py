"""The work of the tagger, the gate and the janitor, around the pure rules."""
