"""An extractor that needs no model."""

from unremember.client import Fact


def echo(turns):
    return [Fact(f"Noted: {turn.content}", turns=[turn.number]) for turn in turns]
