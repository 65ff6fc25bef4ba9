"""Prints, for each text of a JSON list on standard input, the categories that stock Presidio finds in it."""

import json
import sys

from presidio_analyzer import AnalyzerEngine

analyzer = AnalyzerEngine()
print(json.dumps([[found.entity_type for found in analyzer.analyze(text, "en")] for text in json.load(sys.stdin)]))
