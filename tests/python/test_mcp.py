"""`knowable mcp`, driven by the official client."""

import asyncio
import json
from pathlib import Path
from typing import Any

import pytest
from support import EXPENSE, agent, call, cli

from knowable import OWNER, Store


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_an_agents_answer_is_found_by_a_correction(store: Store, tmp_path: Path, mode: str, version: str) -> None:
    async def converse() -> Any:
        async with agent(tmp_path, mode) as client:
            assert client.protocol_version == version
            tools = [tool.name for tool in (await client.list_tools()).tools]
            assert " ".join(tools) == "open resolve read search history seal seal_judgment prepare propose"
            inquiry = (await call(client, "open", valid="2026-07-14"))["inquiry"]
            found = await call(client, "search", inquiry=inquiry, query="capped", top=1)
            ask = {"inquiry": inquiry, "citation": found["hits"][0]["address"]}
            # The inquiry is pinned, so it never sees this.
            store.load_rows([{"address": "policy:P-17", "valid_from": "2026-04-01", "text": "Capped at £40."}])
            assert "£35" in (await call(client, "resolve", **ask))["passages"][0]["text"]
            assert len((await call(client, "history", **ask))["versions"]) == 1
            early = await call(client, "resolve", valid="2020-01-01", **ask)
            assert early["passages"] == [] and early["nearest"][0]["edition"] == "4"
            return await call(client, "seal", inquiry=inquiry, question="Cap?", disposition="ACCEPT", answer="£35.")

    manifest = asyncio.run(converse())
    [affected] = store.view(OWNER).impact()
    assert (affected.id, affected.playbook, affected.outcome) == (manifest["id"], "ana", "needs_review")
    assert cli(tmp_path, "verify", manifest["id"])["ok"]


@pytest.mark.usefixtures("store")
def test_a_proposal_is_released_only_if_its_claims_hold(tmp_path: Path) -> None:
    async def propose(proposal: object) -> Any:
        async with agent(tmp_path) as client:
            envelope = await call(client, "prepare", playbook="expense", input={"claim_id": "EC-217"})
            assert "proposal, /claims/0" in await call(client, "propose", id=envelope["id"], proposal={"claims": [7]})
            return await call(client, "propose", id=envelope["id"], proposal=proposal)

    proposal = json.loads((EXPENSE / "bad-proposal.json").read_bytes())
    assert asyncio.run(propose(proposal))["disposition"] == "REJECT"
    for claim, value in zip(proposal["claims"], ["328.40", "325.40", "3.00"], strict=True):
        claim.update(value=value, text=None)
    manifest = asyncio.run(propose(proposal | {"decision": "PARTIAL"}))
    assert (manifest["disposition"], manifest["declared"]) == ("ACCEPT", False)
