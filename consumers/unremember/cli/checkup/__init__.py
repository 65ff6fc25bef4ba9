"""The checks of `doctor`. They change nothing, but for a few empty records that the workers pass over."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from unremember.cli.checkup import kafka, machine, postgres
from unremember.cli.checkup.findings import Finding, fail, unchecked
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.logs import describe
from unremember.model.settings import Settings

Check = Callable[[Settings], Iterator[Finding]]

# Each check, and the services without which it can say nothing.
_CHECKS: dict[str, tuple[Check, set[str]]] = {
    "topics": (kafka.topics, {"kafka"}),
    "acls": (kafka.acls, {"kafka"}),
    "keys": (machine.keys, {"kafka"}),
    "privileges": (postgres.privileges, {"postgres"}),
    "traces": (postgres.traces, {"postgres"}),
    "disk": (machine.disk, set()),
    "vault": (machine.vault, set()),
    "clocks": (machine.clocks, {"kafka", "postgres"}),
    "lag": (kafka.lag, {"kafka"}),
    "janitor": (postgres.janitor, {"postgres"}),
    "gateway": (machine.gateway, set()),
    "overdue": (postgres.overdue, {"postgres"}),
}
_SERVICES: dict[str, Check] = {"kafka": kafka.connection, "postgres": postgres.connection}


def examine(settings: Settings) -> dict[str, list[Finding]]:
    """At least one finding for each check. One that cannot be made never counts as passed."""
    with ThreadPoolExecutor(len(_CHECKS)) as pool:
        found = dict(zip(_SERVICES, pool.map(lambda check: _run(check, settings), _SERVICES.values()), strict=True))
        down = {name for name, findings in found.items() if any(each.status == "fail" for each in findings)}

        def run(check: Check, needs: set[str]) -> list[Finding]:
            return [unchecked(" and ".join(sorted(needs & down)))] if needs & down else _run(check, settings)

        return found | dict(zip(_CHECKS, pool.map(lambda each: run(*each), _CHECKS.values()), strict=True))


def _run(check: Check, settings: Settings) -> list[Finding]:
    findings: list[Finding] = []
    try:
        findings.extend(check(settings))
    except (Misconfigured, Unavailable) as error:
        # Our errors say what was wrong, and then what to do.
        wrong, _, mend = str(error).partition(". ")
        findings.append(fail(wrong.removesuffix(".") + ".", mend or "Mend that, and run `unremember doctor` again."))
    except Exception as error:  # One check must not cost the operator the findings of all the others.
        mend = "Check the form of UNREMEMBER_POSTGRES and the other settings, and mend the other faults."
        findings.append(fail(f"The check could not be finished: {describe(error)}", mend))
    return findings
