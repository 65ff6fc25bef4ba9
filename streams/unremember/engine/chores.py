"""The janitor's regular chores: ticks, and watching the policy file."""

import logging

from unremember.engine import policy_change
from unremember.engine.desk import Desk
from unremember.engine.step import policies_from
from unremember.engine.ticking import SIGN_EVERY
from unremember.events import topics
from unremember.events.commands import ApplyPolicy, Tick
from unremember.events.governance import PolicyFile
from unremember.model import clock
from unremember.store import governance, ledger

log = logging.getLogger(__name__)


def tick(desk: Desk) -> bool:
    """An idle system gets no ticks, so it writes nothing."""
    now = clock.now()
    tenants = ledger.tenants_with_work(desk.db, now, unsigned_since=now - SIGN_EVERY)
    # Looking costs as much as there is expired and waiting, so a backlog gets many ticks for each look.
    found, until = bool(tenants), now + 20 * (clock.now() - now)
    while tenants:
        desk.order(*(Tick(tenant=tenant) for tenant in tenants))
        tenants = ledger.tenants_with_backlog(desk.db, clock.now()) if clock.now() < until else set()
    return found


class PolicyWatch:
    """Makes the watched file the default whenever it changes. It never confirms a change that destroys memories."""

    _INITIATOR = "policy file"

    def __init__(self) -> None:
        self._seen: str | None = None
        self._tried: str | None = None

    def __call__(self, desk: Desk) -> bool:
        path = desk.settings.policy_file
        if path is None:
            return False
        try:
            text = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            if self._seen != type(error).__name__:
                log.error("%s cannot be read as UTF-8 text. The current policies stay in force.", path)
            self._seen = type(error).__name__
            return False
        # A file that is being saved may be half written, and half a file can be valid.
        settled, self._seen = text == self._seen, text
        if settled and text != self._tried:
            self._apply(desk, text)
            self._tried = text
        return False

    def _apply(self, desk: Desk, text: str) -> None:
        defaults = governance.where(desk.db, PolicyFile, topics.SYSTEM_TENANT, "true ORDER BY version DESC")
        watched = next((at for at, file in enumerate(defaults) if file.initiator == self._INITIATOR), len(defaults))
        known = [file.text for file in defaults[: watched + 1]]
        # After a restart, an untouched file must not undo what `policy apply` has set since.
        if not defaults or text == defaults[0].text or (self._tried is None and text in known):
            return
        try:
            policies = policies_from(text)
        except ValueError as error:
            log.error("%s, %s The current policies stay in force.", desk.settings.policy_file, error)
            return
        tenants = governance.followers(desk.db)
        effects = [policy_change.effect(desk.db, tenant, policies, 0, clock.now()) for tenant in tenants]
        harmed = [tenant for tenant, each in zip(tenants, effects, strict=True) if each.expire_now + each.expire_soon]
        if harmed:
            log.error(
                "The policy file would destroy %d memories, and waits for `unremember policy apply %s`.",
                sum(each.expire_now + each.expire_soon for each in effects),
                desk.settings.policy_file,
            )
        # Those that it would harm are asked alone, so that their refusal stands in the audit trail.
        desk.order(
            *(
                ApplyPolicy(tenant=tenant, text=text, own=False, confirmed=False, initiator=self._INITIATOR)
                for tenant in harmed or tenants
            )
        )
