"""Kafka: connecting, provisioning, appending and reading."""
