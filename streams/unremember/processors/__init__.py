"""The long-running processes of the pipeline."""
