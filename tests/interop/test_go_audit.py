"""An independent implementation accepts our checkpoints and proofs. It needs the Go toolchain."""

import json
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from unremember.model.keyring import Keyring
from unremember.model.merkle import ConsistencyProver, Frontier, InclusionProver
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
