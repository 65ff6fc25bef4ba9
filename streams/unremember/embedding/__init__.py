"""Turns text into vectors."""

import os

# ONNX Runtime otherwise starts an uploader and stores a device id as it loads, before its own switch can be called.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
