"""The manual keeps step with the code."""

import re

from tests.operations import reference
from tests.operations.test_metrics import ALERTS
from unremember.model.settings import Settings


def test_the_reference_is_what_the_code_says():
    assert reference.PAGE.read_text() == reference.page(), "Run: python -m tests.operations.reference"


def test_the_runbook_covers_every_alert_and_names_only_settings_that_exist():
    text = "".join(reference.PAGE.with_name(page).read_text() for page in ("operations.md", "security.md"))

    assert [rule["alert"] for rule in ALERTS if f"`{rule['alert'].removeprefix('Unremember')}`" not in text] == []
    named = set(re.findall(r"UNREMEMBER_([A-Z_]+)", text)) - {"URL", "TOKEN", "HOME"}
    assert named <= {name.upper() for name in Settings.model_fields}
