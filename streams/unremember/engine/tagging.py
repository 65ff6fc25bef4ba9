"""The tagger's work on a batch: verify, decode, scan and embed each write, and pack the results for the gate."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from unremember.embedding.load import dimensions_of
from unremember.engine.reading import Reading, Text, TextReader
from unremember.engine.step import policies_from
from unremember.events import codec, topics
from unremember.events.commands import Tagged, Writes
from unremember.events.governance import Credential
from unremember.events.writes import Write
from unremember.log import envelopes
from unremember.log.follower import Follower
from unremember.log.reader import Incoming
from unremember.model import limits
from unremember.model.content import as_text
from unremember.model.draft import Draft
from unremember.model.errors import Refused
from unremember.model.keyring import Keyring
from unremember.model.reasons import Reason
from unremember.model.vocabulary import DEFAULT_PURPOSE, RECALLED_TYPES
from unremember.rules.policy import Case, Policies

_COMMAND_BYTES = 512 * 1024


class Tagging:
    def __init__(self, keyring: Keyring, reader: TextReader, follower: Follower, partitions: int) -> None:
        self._keyring, self._reader, self._follower, self._partitions = keyring, reader, follower, partitions

    def tag(self, partition: int, records: Sequence[Incoming]) -> list[Writes]:
        """Nothing is dropped: what cannot be verified, decoded or scanned goes on as a content-free refusal."""
        opened = [self._open(partition, record) for record in records if not envelopes.is_padding(record)]
        readings = iter(self._reader.read([text for _, _, text in opened if text is not None]))
        by_tenant: dict[str, list[Tagged]] = defaultdict(list)
        for tenant, tagged, text in opened:
            by_tenant[tenant].append(tagged if text is None else self._read(tenant, tagged, next(readings)))
        return [
            Writes(tenant=tenant, embedder=self._reader.identity, writes=part)
            for tenant, writes in by_tenant.items()
            for part in _parts(writes)
        ]

    def _open(self, partition: int, record: Incoming) -> tuple[str, Tagged, Text | None]:
        token = envelopes.writer_of(record, self._keyring)
        tenant = token.tenant if token else topics.unknown_tenant(partition)
        marker = self._keyring.marker(tenant)
        tagged = Tagged(
            partition=partition, offset=record.offset, credential=token.credential if token else None, request=""
        )
        try:
            if token is None:
                raise Refused(Reason.UNSIGNED)
            if len(record.value) > limits.REQUEST_BYTES:
                raise Refused(Reason.INVALID)
            write = codec.decode(record.value, Write)
            tagged.request = marker.request(token.credential, write.subject, write.request_id)
            draft = write.draft()
        except (Refused, ValueError) as error:
            tagged.request = tagged.request or marker.mark("position", str(partition), str(record.offset))
            tagged.reason = (error.reason if isinstance(error, Refused) else Reason.INVALID).value
            return tenant, tagged, None
        credential = self._credential(tenant, token.credential)
        file = self._follower.policies.get(tenant)
        policies = Policies() if file is None else policies_from(file.text)
        tagged.write, tagged.policy_version = write, file.version if file else 0
        text = Text(
            content=draft.content,
            metadata=draft.metadata,
            names=[name for name in (draft.subject, draft.key, draft.source, draft.thread, *draft.about) if name],
            patterns=policies.patterns,
            redact=partial(_to_redact, policies, draft, credential),
            embed=draft.type in RECALLED_TYPES,
        )
        return tenant, tagged, text

    def _credential(self, tenant: str, id: str) -> Credential | None:
        if (tenant, id) not in self._follower.credentials:
            # It may be newer than what we have seen, and so may its tenant's policies.
            self._follower.aim_at_end()
            self._follower.reach(topics.partition_of(tenant, self._partitions), timeout=10)
        return self._follower.credentials.get((tenant, id))

    def _read(self, tenant: str, tagged: Tagged, reading: Reading | None) -> Tagged:
        if reading is None or tagged.write is None:
            return replace(tagged, write=None, reason=Reason.UNSCANNABLE.value)
        return replace(
            tagged,
            write=replace(tagged.write, content=as_text(reading.content), metadata=as_text(reading.metadata)),
            categories=sorted(reading.categories),
            redacted=sorted(reading.redacted),
            identifiers=sorted(map(self._keyring.marker(tenant).identifier, reading.identifiers)),
            dimensions=dimensions_of(self._reader.identity),
            vectors=reading.vectors,
        )


def _to_redact(
    policies: Policies, draft: Draft, credential: Credential | None, found: frozenset[str]
) -> frozenset[str]:
    agent = (credential and credential.agent) or draft.agent
    purpose = draft.purpose or (credential.purposes[0] if credential and credential.purposes else DEFAULT_PURPOSE)
    # Only the gate knows a write's sources, so assume that they are about someone.
    has_people = bool(draft.subject or draft.about or draft.derived_from)
    return policies.terms(Case(agent, draft.type, purpose, has_people, found)).redact


def _parts(writes: list[Tagged]) -> Iterator[list[Tagged]]:
    part: list[Tagged] = []
    size = 0
    for tagged in writes:
        own = len(tagged.vectors) + (4 * len(tagged.write.content + tagged.write.metadata) if tagged.write else 0)
        if part and size + own > _COMMAND_BYTES:
            yield part
            part, size = [], 0
        part.append(tagged)
        size += own
    yield part
