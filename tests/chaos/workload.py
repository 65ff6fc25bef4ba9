"""Clients that write, derive, read, forget and erase at random, and record each call."""

import random
import threading
import time
from collections import defaultdict
from itertools import count

from tests.chaos.history import Call
from unremember.client import Memory, Pending, Refused, Unavailable

SUBJECTS = 6
TIMEOUT = 3


class Workload:
    def __init__(self, urls, tokens, seed, clients=4):
        self.calls = []
        self.errors = []
        self._clients = {tenant: [Memory(url, token) for url in urls] for tenant, token in tokens.items()}
        self._acknowledged = defaultdict(list)
        self._erased = set()
        self._numbers = count()
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._run, args=(f"{seed}/{n}",)) for n in range(clients)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def acknowledged(self):
        return sum(map(len, list(self._acknowledged.values())))

    def _run(self, seed):
        dice = random.Random(seed)
        actions = {self._write: 30, self._import: 3, self._read: 40, self._forget: 8, self._erase: 0.5}
        while not self._stop.wait(dice.uniform(0, 0.04)):
            whose = dice.choice(list(self._clients)), f"person-{dice.randrange(SUBJECTS)}"
            action = dice.choices(list(actions), list(actions.values()))[0]
            try:
                (self._readmit if whose in self._erased and dice.random() < 0.3 else action)(dice, whose)
            except Exception as error:
                self.errors.append(repr(error))

    def _begin(self, kind, whose, **fields):
        call = Call(kind, *whose, f"{kind}-{next(self._numbers)}", time.monotonic(), **fields)
        self.calls.append(call)
        return call

    def _attempt(self, dice, call, work):
        try:
            result = work(dice.choice(self._clients[call.tenant]))
        except (Refused, Pending, Unavailable) as error:
            result = error
        self._end(call, result)
        return result

    def _end(self, call, result):
        call.ended = time.monotonic()
        if isinstance(result, Unavailable):
            call.outcome = "unknown"
        elif isinstance(result, Refused):
            call.outcome = "unknown" if result.reason == "gone" else "refused"  # Gone: stored, and since forgotten.
        else:
            call.outcome = "pending" if isinstance(result, Pending) else "ok"
            if call.kind == "write":
                call.id = result.id
                if call.outcome == "ok":
                    self._acknowledged[call.tenant, call.subject].append(call)

    def _recent(self, dice, whose):
        known = self._acknowledged[whose][-8:]
        return dice.choice(known) if known else None

    def _write(self, dice, whose):
        source = self._recent(dice, whose) if dice.random() < 0.5 else None
        call = self._begin("write", whose, about=source and source.name)
        fields = _fields(call) | {"derived_from": [source.id] if source else [], "timeout": TIMEOUT}
        self._attempt(dice, call, lambda memory: memory.remember(**fields))
        if call.outcome == "unknown":  # As a careful caller does, try again under the same key.
            self._attempt(dice, call, lambda memory: memory.remember(**fields))
            call.outcome = "unknown" if call.outcome == "refused" else call.outcome

    def _import(self, dice, whose):
        calls = [self._begin("write", whose) for _ in range(20)]
        try:
            results = dice.choice(self._clients[whose[0]]).remember_many(map(_fields, calls), timeout=TIMEOUT)
        except Unavailable as outage:
            results = [outage] * len(calls)
        for call, result in zip(calls, results, strict=True):
            self._end(call, result)

    def _read(self, dice, whose):
        call, known = self._begin("read", whose), self._recent(dice, whose)
        reads = [
            lambda memory: list(memory.list(subject=call.subject, agent=call.name, types=["provenance_log"])),
            lambda memory: memory.recall(known.name if known else "write", subject=call.subject, agent=call.name),
            lambda memory: [found] if (found := memory.get(known.id if known else "none", agent=call.name)) else [],
        ]
        found = self._attempt(dice, call, dice.choices(reads, [1, 4, 2])[0])
        call.seen = [each.content for each in found] if call.outcome == "ok" else []

    def _forget(self, dice, whose):
        if target := self._recent(dice, whose):
            call = self._begin("forget", whose, about=target.name)
            self._attempt(dice, call, lambda memory: memory.forget(target.id, case=call.name, timeout=TIMEOUT))

    def _erase(self, dice, whose):
        # Only half of the people are ever erased, so that the others' writes must all survive.
        if int(whose[1][-1]) % 2:
            call = self._begin("erase", whose)
            self._erased.add(whose)
            self._attempt(dice, call, lambda memory: memory.erase(call.subject, case=call.name, timeout=TIMEOUT))

    def _readmit(self, dice, whose):
        call = self._begin("readmit", whose)
        self._attempt(dice, call, lambda memory: memory.readmit(call.subject, case=call.name))
        if call.outcome == "ok":
            self._erased.discard(whose)


def _fields(call):
    # A log is never merged with a repeat of itself, which would hide a write that took effect twice.
    return {"content": call.name, "subject": call.subject, "type": "provenance_log", "idempotency_key": call.name}
