"""A reader without a label gets the answers that a store without the labelled evidence gives."""

import asyncio
import json
import re
from pathlib import Path
from typing import Any

import duckdb
from support import EXPENSE, agent, call, cli

from knowable import OWNER, Playbook, Store

SECRET = {"valid_from": "2026-01-01", "published": "2026-01-01", "labels": ["hr"]}
CITATIONS = ["Rules", "Rules#1", "Rules#1.1", "Rules 1.2", "Merger", "Merger#1", "Mergr", "claim:EC-218", "claim:EC-21"]
QUERIES = ["meal", "zebra", '"meal zebra"']
# What two stores never share, and what the design lets out: that commits happened, and when.
VOLATILE = {"commit", "pinned_commit", "recorded", "known", "store", "inquiry", "id", "manifest", "pin", "file"}
VOLATILE |= {"resumes"}


def steady(value: Any) -> Any:
    if isinstance(value, dict):
        named = re.fullmatch("[0-9a-f]{64}", str(value.get("id"))) is None and "inquiry" not in value
        return {key: steady(item) for key, item in value.items() if key not in VOLATILE or (key == "id" and named)}
    return [steady(item) for item in value] if isinstance(value, list | tuple) else value


def build(path: Path, secrets: bool) -> list[str]:
    """Fills a store, and returns the ids and hashes of its secrets."""
    store, playbook = Store(path), Playbook.read(EXPENSE / "playbook.toml")
    store.load(EXPENSE / "evidence.jsonl")
    store.load_rows([SECRET | {"address": "Rules#1", "text": "A meal is modest.", "labels": []}])
    store.view(OWNER, valid="2026-08-01").run(playbook, {"claim_id": "EC-217"})
    if not secrets:
        return []
    claim = store.view(OWNER).get("claim:EC-217")[0].data
    store.load_rows(
        [
            SECRET | {"address": "Rules#1.1", "parent": "1", "text": "A meal zebra."},
            SECRET | {"address": "Merger#1", "text": "Zebra buys a meal.", "labels": []},
            SECRET | {"address": "claim:EC-218", "text": "Zebra.", "data": claim},
        ]
    )
    store.restrict("Merger", "hr")
    run = store.view(OWNER).run(playbook, {"claim_id": "EC-218"})
    envelope = cli(path, "run", EXPENSE / "playbook.toml", "--set", "claim_id=EC-218", "--prepare")
    with store.view(OWNER).inquiry("second-hand") as inquiry:
        assert inquiry.get(f"decision:{run.id}")
        citing = inquiry.seal("Zebra.")
    return [run.id, envelope["id"], citing.id, store.view(OWNER).get("Merger#1")[0].hash]


def exports(path: Path) -> list[Any]:
    heard = [cli(path, "dump", path / "out", "--as", "ana", "--format", kind) for kind in ("jsonl", "parquet")]
    for table in ("passages", "manifests", "reads"):
        heard += map(json.loads, (path / "out" / f"{table}.jsonl").read_bytes().splitlines())
        rows = duckdb.execute("select to_json(t) from read_parquet(?) t", [str(path / "out" / f"{table}.parquet")])
        heard += [json.loads(row) for (row,) in rows.fetchall()]
    return heard


async def every_tool(path: Path, ids: list[str]) -> list[Any]:
    heard: list[tuple[str, Any]] = []
    async with agent(path) as client:

        async def ask(tool: str, **arguments: object) -> Any:
            heard.append((tool, await call(client, tool, **arguments)))
            return heard[-1][1]

        inquiry = (await ask("open", valid="2026-08-01"))["inquiry"]
        for citation in CITATIONS + ids + [f"decision:{id}" for id in ids]:
            await ask("resolve", inquiry=inquiry, citation=citation)
            await ask("resolve", inquiry=inquiry, citation=citation, valid="2020-01-01")
            await ask("history", inquiry=inquiry, citation=citation)
        await ask("read", inquiry=inquiry, addresses=CITATIONS, alone=True)
        for query in QUERIES:
            await ask("search", inquiry=inquiry, query=query)
            await ask("search", inquiry=inquiry, query=query, source="Merger")
        await ask("seal", inquiry=inquiry, question="Well?", disposition="ABSTAIN", answer="No.")
        for source in CITATIONS:
            fact = {"id": "f", "type": "fact", "text": "It says so.", "source": source}
            record = {"case": "c", "question": "Well?", "valid": "2026-08-01", "nodes": [fact], "edges": []}
            await ask("seal_judgment", record=record)
        envelope = await ask("prepare", playbook="expense", input={"claim_id": "EC-218"}, valid="2026-08-01")
        for id in [*ids, envelope["id"]]:
            await ask("propose", id=id, proposal={})
        assert {tool for tool, _ in heard} == {tool.name for tool in (await client.list_tools()).tools}
    return heard


def test_no_tool_or_export_tells_of_labelled_evidence(tmp_path: Path) -> None:
    ids = build(tmp_path / "with", secrets=True)
    build(tmp_path / "without", secrets=False)

    def heard(path: Path) -> Any:
        return exports(path) + asyncio.run(every_tool(path, ids))

    blind = heard(tmp_path / "with")
    assert not re.search("Zebra|zebra\\.", json.dumps(blind))
    assert steady(blind) == steady(heard(tmp_path / "without"))

    # The same questions do reach the secrets, for a reader who may see them.
    Store(tmp_path / "with").grant("ana", "hr")
    sighted = exports(tmp_path / "with"), asyncio.run(every_tool(tmp_path / "with", ids))
    assert all("Zebra buys" in json.dumps(part) and ids[0] in json.dumps(part) for part in sighted)
