"""The contract and an officer's work, from a terminal."""

import json
import stat
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from tests.support.commands import run, run_json
from unremember.cli.main import application
from unremember.client import Refused

SHORT = "policies:\n  - id: short\n    applies_to_agents: [intern]\n    retention: 1 hour\n"
HOSTILE = '</blockquote><script>alert("x")</script><img src=x onerror=alert(1)> {{ 7 * 7 }}'


@pytest.fixture
def say(tenant):
    """Runs a command in this process, which spares a start of Python, and gives what it printed."""

    def printed(*arguments):
        done = CliRunner().invoke(application(), list(map(str, arguments)), env=tenant.environment())
        if done.exit_code:
            raise done.exception
        return json.loads(done.stdout) if "--json" in arguments else " ".join(done.stdout.split())

    return printed


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_policy_that_destroys_waits_for_yes_and_then_stands_in_the_history(tenant, memory, say, tmp_path):
    note = memory.remember("Sort the post", agent="intern")
    (file := tmp_path / "policies.yaml").write_text(SHORT)

    assert "would destroy 0 memories at once, and 1 more" in say("policy", "apply", file, "--dry-run")
    unconfirmed = run(tenant.environment(), "policy", "apply", file)
    assert (unconfirmed.returncode, memory.get(note.id)) == (5, note)
    assert "1 more within a week" in unconfirmed.stderr
    assert "version 2" in say("policy", "apply", file, "--yes")

    assert memory.get(note.id).limited_by == "policy:short"
    assert say("policy", "show", "--json")["text"] == SHORT
    assert "personal-data" in say("policy", "show", 1)
    assert [each["version"] for each in say("policy", "history", "--json")] == [2, 1]


def test_a_misspelt_setting_is_refused_with_its_line_and_changes_nothing(memory, say, tmp_path):
    (file := tmp_path / "policies.yaml").write_text(SHORT.replace("retention: 1 hour", "retension_days: 1"))

    with pytest.raises(ValueError, match=r'line 4: .*Did you mean "retention_days"\? The current policies stay'):
        say("policy", "apply", file, "--yes")
    with pytest.raises(ValueError, match="line 4"):
        memory.apply_policy(file.read_text(), confirm=True)

    assert len(memory.policies()) == 1


def test_access_writes_private_copies_of_every_state_in_which_text_stays_text(tenant, memory, say, tmp_path):
    old = memory.remember("Lives in Porto", subject="ana", key="city", source="crm-7", purpose="support")
    memory.recall("where does she live?", subject="ana", agent="concierge", purpose="support")
    new = memory.remember("Lives in Lisbn", subject="ana", key="city", purpose="support")
    memory.correct(new.id, "Lives in Lisbon")
    kept = memory.remember(HOSTILE, subject="ana", source=HOSTILE, metadata={HOSTILE: HOSTILE})
    memory.hold(kept.id, case="suit")
    memory.forget(kept.id)
    mention = memory.remember("Copy ana@example.com on the offer", subject="ben")
    memory.remember("Lives in Oslo", subject="ben")

    options = ("--identifier", "Ana@Example.com", "--case", "DSAR-1", "--due", "2031-02-03", "--out", tmp_path)
    told = say("access", "ana", *options, "--json")

    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}
    copy = json.loads((tmp_path / told["json"]).read_text())
    states = {each["memory"]["id"]: each["memory"]["status"] for each in copy["memories"]}
    assert states == {old.id: "superseded", new.id: "active", kept.id: "revoked", mention.id: "active"}
    page = Page((tmp_path / told["html"]).read_text())
    for expected in ("Porto", "Lisbn", "crm-7", "support", "concierge", "DSAR-1", "2031-02-03", HOSTILE):
        assert expected in page.text
    assert f"{old.expires_at:%Y-%m-%d}" in page.text
    assert not page.tags & {"script", "img"}
    assert ("Oslo" in page.text, told["others"]) == (False, 1)
    assert [(each.case, each.count) for each in tenant.audit() if each.action == "access"] == [("DSAR-1", 4)]


def test_erase_previews_and_waits_for_yes_and_readmit_lets_the_person_back(tenant, memory, say):
    own = memory.remember("Prefers email", subject="ana")
    mention = memory.remember("Copy ana@example.com on the offer", subject="ben")
    officer, erase = (
        tenant.environment(tenant.client(role="officer")),
        ("erase", "ana", "--identifier", "ana@example.com"),
    )

    assert say("find", "ana@example.com", "--json") == [{"subject": "ben", "count": 1}]
    assert say(*erase, "--dry-run", "--json")["count"] == 2
    unconfirmed = run(officer, *erase)
    assert (unconfirmed.returncode, len(memory.recheck([own.id, mention.id]))) == (5, 2)
    assert "2 memories" in unconfirmed.stderr
    receipt = run_json(officer, *erase, "--yes", "--case", "DSAR-2", "--due", "2031-02-03")

    assert (receipt["count"], receipt["case"], receipt["due"][:10]) == (2, "DSAR-2", "2031-02-03")
    assert memory.recheck([own.id, mention.id]) == []
    with pytest.raises(Refused, match="readmit"):
        memory.remember("Has signed up again", subject="ana")
    assert "accepted" in say("readmit", "ana")
    assert memory.remember("Has signed up again", subject="ana").status == "active"


def test_a_release_that_destroys_asks_first_and_a_restriction_can_be_lifted(memory, say):
    fact, other = (memory.remember("Prefers email", subject=name) for name in ("ana", "ben"))
    hold = say("hold", "place", "--subject", "ana", "--case", "suit", "--review-by", "2020-01-01", "--json")["id"]
    restriction = say("restrict", "ben", "--case", "dispute", "--json")["id"]
    memory.forget(fact.id)

    assert memory.get(other.id) is None
    assert "dispute" in say("hold", "list")
    assert hold in say("review")
    say("hold", "review", hold)
    assert "No hold is due" in say("review")
    with pytest.raises(Exception, match="destroy 1 memory"):
        say("hold", "release", hold)
    assert say("hold", "release", hold, "--yes", "--json")["purged"] == 1
    say("hold", "release", restriction)
    assert (memory.get(other.id), memory.holds()) == (other, [])


def test_offboarding_puts_shared_memories_up_for_review_where_they_are_renewed_or_forgotten(tenant, memory, say):
    hers = tenant.client()
    keep, drop = (hers.remember(text) for text in ("Deploys are frozen on Fridays", "The lease ends soon"))
    hers.remember("Likes dark themes", subject="ana")
    offboard = ("offboard", "ana", "--key", hers.token.credential)

    with pytest.raises(Exception, match="Revoke 1 credential, and delete 1 memory"):
        say(*offboard)
    assert "for review: 2" in say(*offboard, "--yes")
    assert [each["id"] for each in say("review", "--json")["memories"]] == [keep.id, drop.id]
    say("review", "--renew", keep.id, "--forget", drop.id)

    assert "No memory is due" in say("review")
    assert memory.recheck([keep.id, drop.id]) == [keep.id]


def test_a_memory_can_be_used_explained_corrected_renewed_and_resolved(memory, say):
    said = memory.remember("Prefers email", subject="ana", key="contact", origin="user_statement", ttl="1h")
    guess = memory.remember("Prefers pigeons", subject="ana", key="contact")
    note = memory.remember("Write to her", derived_from=[said.id])

    assert "Prefers email" in say("get", said.id)
    assert '"content": "Prefers email"' in say("context", "does she prefer email?", "--subject", "ana")
    assert say("resolve", said.id, "--json")["status"] == "active"
    assert say("correct", said.id, "Prefers phone", "--if-revision", 1, "--json")["revision"] == 2
    assert say("renew", said.id, "--json")["limited_by"] == "policy:personal-data"
    assert say("recheck", said.id, guess.id, note.id) == said.id
    story = say("explain", said.id)
    assert all(part in story for part in ("Prefers email", "pigeons", "stale", "personal-data", "renew"))
    with pytest.raises(Refused, match="not_found"):
        say("get", guess.id)
