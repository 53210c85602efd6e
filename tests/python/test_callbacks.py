"""Python functions as tools and proposers."""

import json
import threading
from decimal import Decimal
from typing import Any

import pytest
from support import EXPENSE

from knowable import Playbook, Prompt, Store, Tool

CONVERT = Playbook("""
    name = "convert"
    input = { gbp = "number" }
    tool.usd = { use = "to_usd", with = { gbp = "gbp" }, returns = "number" }
""")
CLAIM = Playbook.read(EXPENSE / "playbook.toml"), {"claim_id": "EC-217"}


def test_a_tool_is_called_once_and_replayed_from_the_record(store: Store) -> None:
    calls = []

    def to_usd(gbp: Decimal, key: str = "") -> Decimal:
        calls.append(key)
        return gbp * Decimal("1.27")

    run = store.view("ana").run(CONVERT, {"gbp": 0.1}, tools=[to_usd])
    assert (run.disposition, run.values) == ("ACCEPT", {"usd": Decimal("0.127")})
    assert store.view("ana").replay(run.id).ok and calls == [""]
    for _ in range(2):
        store.view("ana").run(CONVERT, {"gbp": 1}, tools=[Tool(to_usd, key_argument="key")])
    assert calls[1] == calls[2] != ""


def test_a_tool_that_fails_releases_nothing(store: Store) -> None:
    done = threading.Event()
    for tool, words in [
        (Tool(lambda gbp: gbp / 0, name="to_usd"), "DivisionByZero"),
        (Tool(lambda gbp: object(), name="to_usd"), "not object"),
        (Tool(lambda gbp: gbp, name="to_usd", effect="pay"), "does not allow"),
        (Tool(lambda gbp: gbp, name="to_usd", result={"maximum": 0}), "maximum"),
        (Tool(lambda gbp: done.wait(), name="to_usd", timeout=0.05), "in time"),
    ]:
        run = store.view("ana").run(CONVERT, {"gbp": 1}, tools=[tool])
        assert run.disposition != "ACCEPT" and words in run.checks[0].detail
    done.set()


def test_a_proposer_is_checked(store: Store) -> None:
    def careful(prompt: Prompt) -> dict[str, Any]:
        assert "claims" in json.dumps(prompt.schema)
        task = json.loads(prompt.user, parse_float=Decimal)
        claim, policy = (item["data"] for item in task["evidence"])
        total = claim["train_gbp"] + claim["hotel_gbp"] + claim["meal_gbp"]
        excess = claim["meal_gbp"] - policy["meal_cap_gbp"]
        amounts = {"requested_total": total, "allowed_total": total - excess, "excluded_total": excess}
        claims = [
            {"id": name, "type": "calculation", "value": value, "support": ["claim", "policy"]}
            for name, value in amounts.items()
        ]
        return {"decision": "PARTIAL", "claims": claims}

    view, bad = store.view("ana"), (EXPENSE / "bad-proposal.json").read_text(encoding="utf-8")
    run = view.run(*CLAIM, proposer=careful)
    assert run.disposition == "ACCEPT" and json.loads(run.to_json())["proposals"][0]["model"] == "careful"
    assert view.run(*CLAIM, proposer=lambda _: bad).disposition == "REJECT"
    assert view.run(*CLAIM, proposal=json.loads(bad)).disposition == "REJECT"


def test_a_proposer_that_raises_abstains_and_an_interrupt_gets_through(store: Store) -> None:
    errors = [ConnectionError("no model"), KeyboardInterrupt()]

    def broken(_: Prompt) -> str:
        raise errors.pop(0)

    run = store.view("ana").run(*CLAIM, proposer=broken)
    assert run.disposition == "ABSTAIN" and "no model" in run.to_json()
    with pytest.raises(KeyboardInterrupt):
        store.view("ana").run(*CLAIM, proposer=broken, samples=3)
