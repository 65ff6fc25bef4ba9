import io
import json

import pytest

from unremember.client.importing import Import, Options


@pytest.fixture
def bring():
    """Imports rows, or a file's text, and gives the report and the rejects."""

    def bring(memory, rows, confirm=False, **options):
        text = rows if isinstance(rows, str) else "".join(json.dumps(row, default=str) + "\n" for row in rows)
        with Import(memory, io.BytesIO(text.encode()), Options(**options)) as job:
            return job.run(confirm=confirm), list(job.rejects())

    return bring
