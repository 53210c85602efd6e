"""`knowable dump`, read by DuckDB with the queries of its manual."""

import json
import random
import re
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import duckdb
import pytest
from support import EXAMPLES, EXPENSE, cli

from knowable import OWNER, Playbook, Store

AS_OF, READERS = re.findall(r"```sql\n(.*?)```", (EXAMPLES.parent / "warehouse.md").read_text("utf-8"), re.DOTALL)


def warehouse(store: Path, kind: str, *flags: str) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect()
    db.execute("set TimeZone = 'America/New_York'")
    for table in cli(store, "dump", store / "out", "--format", kind, *flags)["tables"]:
        rows = db.read_parquet(table["file"]) if kind == "parquet" else db.read_json(table["file"])
        rows.create_view(table["table"])
        assert rows.count("*").fetchall() == [(table["rows"],)]
    if kind == "jsonl":
        # JSON has no types, and DuckDB reads these instants as times with no zone.
        db.execute("set TimeZone = 'UTC'")
    return db


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
@pytest.mark.parametrize("known", ["2020-02-01", "2021-01-01"])
def test_an_as_of_query_agrees_with_get(tmp_path: Path, kind: str, known: str) -> None:
    chance, store, first = random.Random(8), Store(tmp_path), date(2020, 1, 1)
    for number in range(60):
        start, published = (first + timedelta(chance.randrange(60)) for _ in range(2))
        row: dict[str, object] = {"address": f"S#{number % 6}", "valid_from": start, "published": published}
        if number > 20 and chance.random() < 0.15:
            row["repeal"] = True
        else:
            row |= {"text": f"№ {number}\n“{chance.random()}”", "labels": ["hr"] if chance.random() < 0.2 else []}
            row["valid_to"] = chance.choice([None, start + timedelta(chance.randrange(9))])
        store.load_rows([row])
    db, view = warehouse(tmp_path, kind, "--as", "ana", "--known", known), store.view("ana", known=known)
    seen = set()
    for day in range(-1, 70):
        midnight = datetime(2020, 1, 1, tzinfo=timezone.utc) + timedelta(day)
        for at in (midnight, midnight - timedelta(microseconds=1)):
            expected = sorted((passage.address, passage.text) for passage in view.get("S", valid=at))
            assert db.execute(AS_OF, {"at": at.isoformat()}).fetchall() == expected
            seen.update(expected)
    assert len(seen) > 15


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_reads_join_decisions_to_evidence(store: Store, tmp_path: Path, kind: str) -> None:
    playbook = Playbook.read(EXPENSE / "playbook.toml")
    run, _ = (store.view("ana").run(playbook, {"claim_id": claim}) for claim in ("EC-217", "none"))
    with store.view("bo").inquiry("helpdesk") as inquiry:
        hits = inquiry.search("meal")
    db = warehouse(tmp_path, kind)
    assert db.execute(READERS).fetchall() == [("expense", "ACCEPT", 1), ("helpdesk", "ABSTAIN", 1)]
    rows = db.execute("select declared, actor, \"values\"->>'allowed' from manifests order by commit").fetchall()
    assert rows == [(False, "ana", str(run.values["allowed"])), (False, "ana", None), (True, "bo", None)]
    ranked = db.execute("select address from reads where search = 'meal' order by rank").fetchall()
    assert ranked == [(hit.address,) for hit in hits]


def test_parquet_holds_no_rows_and_several_row_groups(tmp_path: Path) -> None:
    store = Store(tmp_path)
    assert warehouse(tmp_path, "parquet").execute("from reads").fetchall() == []
    blob = "x" * 200_000
    rows = [{"address": f"S#{n:03}", "valid_from": "0001-01-01", "text": "A.", "data": [blob]} for n in range(90)]
    store.load_rows(rows)
    db, file = warehouse(tmp_path, "parquet"), str(tmp_path / "out" / "passages.parquet")
    assert db.execute("select num_row_groups from parquet_file_metadata(?)", [file]).fetchall() == [(2,)]
    found = db.execute("select address, data, epoch_us(valid_from) from passages").fetchall()
    assert [(address, json.loads(data)) for address, data, _ in found] == [(row["address"], [blob]) for row in rows]
    assert found[0][2] == store.view(OWNER).get("S#000")[0].valid_from.timestamp() * 1e6
