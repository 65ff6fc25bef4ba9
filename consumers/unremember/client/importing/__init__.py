"""Brings memories in from a file, and writes them out to one. See docs/import-export.md."""

from unremember.client.importing.exporting import write_csv, write_json, write_json_lines
from unremember.client.importing.job import Import, Report
from unremember.client.importing.rows import Options
from unremember.client.importing.staging import Reject

__all__ = ["Import", "Options", "Reject", "Report", "write_csv", "write_json", "write_json_lines"]
