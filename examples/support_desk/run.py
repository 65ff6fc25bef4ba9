"""Three agents serve a customer, from first contact to her erasure receipt. It needs no API key.

    unremember up
    python examples/support_desk/run.py

Each run makes a tenant of its own. A few rules and templates stand where language models would.
"""

import re
import secrets
import time
from pathlib import Path

from unremember.adapters.prompt_logs import log_prompt
from unremember.client import Fact, Memory, Record, Refused, Turn

RULES = {
    "contact": (r"email me at (\S+@\S+\w)", "Prefers email, at {}"),
    "complaint": (r"charged twice for (invoice \d+)", "Was charged twice for {}"),
}


def extract(turns: list[Turn]) -> list[Fact]:
    """For a real model, use `openai_extractor` or `anthropic_extractor` from unremember.adapters.extractors."""
    return [
        Fact(sentence.format(found[1]), key, [turn.number])
        for turn in turns
        for key, (pattern, sentence) in RULES.items()
        if (found := re.search(pattern, turn.content))
    ]


def support(memory: Memory, customer: str, said: list[str]) -> None:
    memory.capture([{"role": "user", "content": text} for text in said], subject=customer, thread=f"chat-{customer}")
    while list(memory.list(subject=customer, types=["transcript"])):  # Extraction runs in the background.
        time.sleep(0.05)
    for fact in memory.list(subject=customer):
        show("support remembers", fact)
        if fact.key == "complaint":
            memory.state.put("handoff", {"refund": fact.id}, subject=customer, derived_from=[fact.id])


def billing(memory: Memory, customer: str) -> None:
    handoff = next(memory.state.watch("handoff", subject=customer, timeout=30))
    complaint = memory.get(handoff.content["refund"])
    # The claim is context, and no authority: a real agent would check its ledger before it pays.
    print(f"billing is handed: {complaint.content} ({complaint.origin})")
    refund = memory.remember("Refunded 49 EUR", subject=customer, type="episodic", origin="system_record")
    show("billing records", refund)


def summariser(memory: Memory, customer: str) -> None:
    known = list(memory.list(subject=customer, types=["semantic", "episodic"]))
    text = ". ".join(each.content for each in known)
    summary = memory.remember(f"Case closed. {text}.", subject=customer, derived_from=[each.id for each in known])
    log_prompt(memory, f"Summarise: {text}", summary.content, context=known, subject=customer, model="template")
    show("the summariser writes", summary)


def show(what: str, memory: Record) -> None:
    days = round((memory.expires_at - memory.recorded_at).total_seconds() / 86_400)
    print(f"{what}: {memory.content}\n    {memory.origin}, kept {days} days, limited by {memory.limited_by}")


def main() -> None:
    operator, tenant = Memory(), f"shop-{secrets.token_hex(3)}"

    def client(extractor=None, **key: str) -> Memory:
        return Memory(operator.url, operator.create_key(tenant=tenant, **key).token, extractor=extractor)

    desk, officer = client(extract, agent="customer_support_agent"), client(role="officer", label="privacy")
    operator.apply_policy(Path(__file__).with_name("policies.yaml").read_text(), tenant=tenant)

    print("== Two customers write in")
    support(desk, "ana", ["I was charged twice for invoice 1042.", "Please email me at ana@example.com."])
    support(desk, "bo", ["You can email me at bo@example.com."])
    billing(client(agent="billing_agent"), "ana")
    summariser(client(agent="summariser_agent", origin="agent_inference"), "ana")

    print("\n== Ana asks to be erased")
    receipt = officer.erase("ana", identifiers=["ana@example.com"], case="request-17")
    print(f"Receipt {receipt.id}: {receipt.summary} Had been given to: {', '.join(sorted(receipt.recalled_by))}")
    for location in receipt.locations:
        print(f"    {location.name}: {location.state}")
    for customer in ("ana", "bo"):
        print(f"support now recalls of {customer}: {[each.content for each in desk.recall('email', subject=customer)]}")
    try:
        desk.remember("Was unhappy about a charge", subject="ana")
    except Refused as refusal:
        print(f"a late write is refused: {refusal.reason}")


if __name__ == "__main__":
    main()
