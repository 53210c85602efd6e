"""Reads what Knowable writes with independent libraries, going by formats/ alone."""

import base64
import hashlib
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from blake3 import blake3
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from google.protobuf import json_format
from in_toto_attestation.v1 import statement, statement_pb2
from prov import model
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

BINARY = Path(os.environ["KNOWABLE_BIN"]).resolve()
EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"


def digest(kind, data):
    return blake3(data, derive_key_context=f"knowable 1 {kind}").digest()


def node(left, right):
    return digest("node", left + right)


def climb(index, last, path):
    """Yields each hash of a path and whether it lies to the left, as in RFC 9162."""
    for other in path:
        assert last > 0, "the path is too long"
        left = bool(index & 1) or index == last
        while left and index and not index & 1:
            index, last = index >> 1, last >> 1
        yield bytes.fromhex(other), left
        index, last = index >> 1, last >> 1
    assert last == 0, "the path is too short"


def root_above(leaf, position, size, path):
    root = bytes.fromhex(leaf)
    for other, left in climb(position, size - 1, path):
        root = node(other, root) if left else node(root, other)
    return root.hex()


def roots_joined(old, new, path):
    if old["size"].bit_count() == 1:
        path = [old["root"], *path]
    index, last = old["size"] - 1, new["size"] - 1
    while index & 1:
        index, last = index >> 1, last >> 1
    then = now = bytes.fromhex(path[0])
    for other, left in climb(index, last, path[1:]):
        then = node(other, then) if left else then
        now = node(other, now) if left else node(now, other)
    return then.hex(), now.hex()


class Interop(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name)
        self.knowable("init")
        self.knowable("load", EXAMPLES / "expense/evidence.jsonl")
        self.knowable("keygen", "key")
        self.decision = self.decide("EC-217")
        self.run_dir = self.dir / self.decision["run_dir"]

    def knowable(self, *args, code=0):
        command = [BINARY, "--store", "store", "--json", *args]
        done = subprocess.run(command, cwd=self.dir, capture_output=True, check=False)
        self.assertEqual(done.returncode, code, done.stderr)
        return json.loads(done.stdout)

    def decide(self, claim, code=0):
        flags = ["--set", f"claim_id={claim}", "--sign", "key"]
        return self.knowable(
            "run", EXAMPLES / "expense/playbook.toml", *flags, code=code
        )

    def opened(self, envelope, key="key.pub"):
        """The payload of a DSSE envelope, once securesystemslib has verified it."""
        public = serialization.load_pem_public_key((self.dir / key).read_bytes())
        keyid = hashlib.sha256(public.public_bytes_raw()).hexdigest()
        envelope = Envelope.from_dict(json.loads(json.dumps(envelope)))
        envelope.verify([SSlibKey.from_crypto(public, keyid)], 1)
        return json.loads(envelope.payload)

    def prov(self, target):
        text = json.dumps(self.knowable("export", target, "--prov"))
        document = model.ProvDocument.deserialize(content=text, format="json")
        again = model.ProvDocument.deserialize(content=document.serialize())
        self.assertEqual(again, document)
        return document

    def test_prov_leads_from_the_decision_to_its_evidence(self):
        document = self.prov(self.decision["id"])
        with (self.run_dir / "provenance/prov.json").open("rb") as file:
            self.assertEqual(model.ProvDocument.deserialize(file), document)
        sources = set()
        for derivation in document.get_records(model.ProvDerivation):
            made, used = (document.get_record(name)[0] for name in derivation.args[:2])
            self.assertEqual(made.value, {self.decision["answer"]})
            sources.add(used.label)
        self.assertEqual(sources, {"claim:EC-217", "policy:P-17"})
        (activity,) = document.get_records(model.ProvActivity)
        self.assertIsNotNone(activity.get_endTime())

    def test_prov_holds_a_miss_and_a_run_with_no_store(self):
        missed = self.prov(self.decide("EC-0", code=1)["id"])
        self.assertIn("prov:EmptyCollection", missed.get_provn())
        run = self.knowable("run", "--spec", EXAMPLES / "retention/problem.json")
        self.assertIn("records-policy#", self.prov(run["run_dir"]).get_provn())

    def test_the_signature_is_an_in_toto_statement_about_every_file(self):
        envelope = json.loads((self.run_dir / "signature.dsse.json").read_bytes())
        self.assertEqual(envelope["payloadType"], "application/vnd.in-toto+json")
        parsed = json_format.ParseDict(self.opened(envelope), statement_pb2.Statement())
        statement.Statement.copy_from_pb(parsed).validate()
        files = {
            path.relative_to(self.run_dir).as_posix(): hashlib.sha256(path.read_bytes())
            for path in self.run_dir.rglob("*")
            if path.is_file()
            and path.name not in ("manifest.json", "signature.dsse.json")
        }
        self.assertEqual(
            {subject.name: subject.digest["sha256"] for subject in parsed.subject},
            {name: sha256.hexdigest() for name, sha256 in files.items()},
        )
        edited = base64.b64decode(envelope["payload"]).replace(b"answer", b"Answer")
        with self.assertRaises(VerificationError):
            self.opened({**envelope, "payload": base64.b64encode(edited).decode()})

    def test_a_key_made_elsewhere_signs(self):
        key, pem = Ed25519PrivateKey.generate(), serialization.Encoding.PEM
        private, public = self.dir / "other", self.dir / "other.pub"
        pkcs8, plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        private.touch(0o600)
        private.write_bytes(key.private_bytes(pem, pkcs8, plain))
        spki = serialization.PublicFormat.SubjectPublicKeyInfo
        public.write_bytes(key.public_key().public_bytes(pem, spki))
        checkpoint = self.knowable("checkpoint", "--sign", private)
        self.assertEqual(self.opened(checkpoint, public)["commit"], 2)
        with self.assertRaises(VerificationError):
            self.opened(checkpoint)

    def test_merkle_paths_follow_rfc_9162(self):
        seal = json.loads((self.run_dir / "provenance/seal.json").read_bytes())
        log = seal["log"]
        root = root_above(seal["id"], log["position"], log["size"], log["path"])
        self.assertEqual(root, log["root"])
        self.knowable("checkpoint", "--sign", "key", "--out", "0.json")
        for step, count in enumerate([7, 16, 45], start=1):
            rows = (f"S{step}#{n},2026-01-01,More.\n" for n in range(count))
            (self.dir / "rows.csv").write_text(
                "address,valid_from,text\n" + "".join(rows)
            )
            self.knowable("load", "rows.csv")
            self.knowable("checkpoint", "--sign", "key", "--out", f"{step}.json")

            proof = self.knowable("prove", seal["id"], "--to", f"{step}.json")
            new = self.opened(proof["to"])
            root = root_above(seal["id"], proof["position"], new["size"], proof["path"])
            self.assertEqual(root, new["root"])
            proof = self.knowable("prove", f"{step - 1}.json", "--to", f"{step}.json")
            old = self.opened(proof["from"])
            self.assertEqual(
                roots_joined(old, new, proof["path"]), (old["root"], new["root"])
            )


if __name__ == "__main__":
    unittest.main()
