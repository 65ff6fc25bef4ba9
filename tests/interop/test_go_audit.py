"""An independent implementation accepts our checkpoints and proofs. It needs the Go toolchain."""

import json
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from unremember.auditor.proofs import ConsistencyProver, InclusionProver
from unremember.client.auditing import RemoteTrail
from unremember.events import codec
from unremember.model.auditing import OfTrail
from unremember.model.keyring import Keyring
from unremember.model.merkle import Frontier
from unremember.model.notes import KEY_NAME, checkpoint_text, sign_note, verifier_key

pytestmark = pytest.mark.long


def verdicts_of_go(claims):
    request = json.dumps(claims, default=lambda data: b64encode(data).decode())
    folder = Path(__file__).with_name("go_audit")
    return subprocess.check_output(["go", "run", "."], cwd=folder, input=request, text=True).splitlines()


def test_go_accepts_our_notes_and_proofs_and_refuses_altered_ones():
    key = Keyring.generate().signing_key
    public = verifier_key(KEY_NAME, key.public_key())
    leaves = [b"entry %d" % number for number in range(70)]
    tree, notes, claims = Frontier(), [], []
    provers = [(InclusionProver(index), ConsistencyProver(index + 1)) for index in range(len(leaves))]
    for leaf in leaves:
        for each in (tree, *(prover for pair in provers for prover in pair)):
            each.append(leaf)
        notes.append(sign_note(checkpoint_text("unremember/acme", tree.size, tree.root()), KEY_NAME, key))
        signed = {"Key": public, "Note": notes[-1]}
        for index, (inclusion, consistency) in enumerate(provers[: tree.size]):
            claims.append(signed | {"Leaf": leaves[index], "Index": index, "Proof": inclusion.proof()})
            claims.append(signed | {"OldNote": notes[index], "Proof": consistency.proof()})
    altered = [
        claims[-2] | {"Leaf": b"edited"},
        claims[-3] | {"OldNote": notes[0]},
        claims[-1] | {"Note": notes[-1].replace("acme", "emca")},
    ]

    verdicts = verdicts_of_go(claims + altered)

    assert [verdict == "ok" for verdict in verdicts] == [True] * len(claims) + [False] * len(altered)


def test_go_accepts_what_the_gate_and_the_gateway_signed(tenant, memory):
    trail = RemoteTrail(memory)
    for number in range(3):
        memory.remember_many({"content": f"Fact {number}.{each}", "subject": "ana"} for each in range(7))
        trail.checkpoint(OfTrail())
    receipt = memory.erase("ana")
    lines = [json.loads(line) for line in b"".join(trail.export(OfTrail())).splitlines()]
    *earlier, last = [line["checkpoint"] for line in lines if "checkpoint" in line]
    size, signed = int(last.split("\n")[1]), {"Key": trail.public_key(), "Note": last}
    leaves = [codec.encode(entry) for entry in tenant.audit()[:size]]

    def proof(prover):
        for leaf in leaves:
            prover.append(leaf)
        return prover.proof()

    claims = [
        signed | {"Leaf": leaf, "Index": at, "Proof": proof(InclusionProver(at))} for at, leaf in enumerate(leaves)
    ]
    claims += [signed | {"OldNote": old, "Proof": proof(ConsistencyProver(int(old.split("\n")[1])))} for old in earlier]
    claims += [signed | {"Note": note} for note in (receipt.signature, lines[-1]["seal"])]
    altered = [
        claims[5] | {"Leaf": leaves[5].replace(b"remember", b"rememver")},
        claims[size] | {"OldNote": earlier[-1]},
        claims[-1] | {"Note": lines[-1]["seal"].replace("current yes", "current no")},
    ]

    verdicts = verdicts_of_go(claims + altered)

    assert size > 42
    assert len(earlier) >= 3
    assert [verdict == "ok" for verdict in verdicts] == [True] * len(claims) + [False] * len(altered)
