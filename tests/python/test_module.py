"""Loading, reading, running and impact, through the module."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from support import EXAMPLES, EXPENSE, SCRIPT, cli

import knowable
from knowable import OWNER, InputError, Playbook, Store

UTC = timezone.utc
HANDBOOK = EXAMPLES / "handbook"


def raise_the_meal_cap(store: Store) -> knowable.Loaded:
    data = store.view(OWNER).get("policy:P-17")[0].data | {"meal_cap_gbp": Decimal("40.00")}
    return store.load_rows(
        [{"address": "policy:P-17", "valid_from": date(2026, 4, 1), "text": "A meal.", "data": data}]
    )


def test_a_correction_finds_a_run(store: Store, tmp_path: Path) -> None:
    run = store.view("ana").run(Playbook.read(EXPENSE / "playbook.toml"), {"claim_id": "EC-217"})
    assert (run.disposition, run.decision, run.values["allowed"]) == ("ACCEPT", "PARTIAL", Decimal("325.40"))
    assert run.checks and all(check.passed for check in run.checks)
    assert store.view("bo").manifest(run.id[:12]).values == run.values
    assert store.view("bo").replay(run.id).ok
    assert store.view(OWNER).impact() == []

    loaded = raise_the_meal_cap(store)
    [affected] = store.view(OWNER).impact("policy:P-17", commit=loaded.commit)
    assert (affected.id, affected.outcome, affected.after.decision) == (run.id, "changed", "FULL")
    assert affected.after.values["allowed"] - affected.before.values["allowed"] == 3
    assert affected.changes[0].after == store.view(OWNER).get("policy:P-17")[0]
    assert json.loads(affected.to_json(), parse_float=Decimal) == cli(tmp_path, "impact")["manifests"][0]


def test_editions_times_and_search_agree_with_the_command_line(store: Store, tmp_path: Path) -> None:
    edition: Any = {"source": "Handbook", "effective": date(2026, 4, 1)}
    assert store.load(HANDBOOK / "handbook-2026.md", published="2026-03-10", **edition).added > 2
    store.load(HANDBOOK / "parameters.jsonl")
    assert store.load(HANDBOOK / "handbook-2026-erratum.md", published=date(2026, 8, 1), **edition).changed == 1
    [old] = store.view("ana", known=date(2026, 7, 31)).get("Handbook § 4.2")
    [new] = store.view("ana", known=date(2026, 8, 1)).get("Handbook § 4.2")
    assert old.text != new.text and new.published == datetime(2026, 8, 1, tzinfo=UTC)
    view = store.view("ana")
    assert view.get("Handbook", valid=datetime(2026, 3, 31, 23, tzinfo=timezone(timedelta(hours=1)))) == []
    with pytest.raises(knowable.InputError, match="zone"):
        view.get("Handbook", valid=datetime(2026, 4, 1, tzinfo=timezone(timedelta(hours=1))))
    hits = view.search("meal", top=2)
    assert [json.loads(hit.to_json(), parse_float=Decimal) for hit in hits] == cli(
        tmp_path, "search", "meal", "--top", 2
    )["hits"]
    assert [hit.address for hit in view.search("meal", where={"train_class": "economy"})] == ["claim:EC-217"]
    with pytest.warns(UserWarning, match="STALE"):
        view.get("cap:meal")


def test_numbers_stay_exact_and_text_stays_text(store: Store) -> None:
    data = {"long": Decimal("0.1234567890123456789012345"), "big": 10**30, "float": 0.1, "code": "007", "yes": True}
    store.load_rows(iter([{"address": "n", "valid_from": "0001-01-01", "data": data}]))
    [passage] = store.view(OWNER).get("n")
    assert passage.data == data | {"float": Decimal("0.1")} and passage.valid_from.year == 1
    playbook = Playbook("""
        name = "types"
        input = { day = "date", gbp = "number" }
        values = { due = 'day + duration("P30D")', code = '"12"', iso = 'string(day)', parts = '[{half: gbp / 2}]' }
    """)
    values = store.view(OWNER).run(playbook, {"day": date(2026, 1, 15), "gbp": Decimal("0.30")}).values
    assert values == {"due": date(2026, 2, 14), "code": "12", "iso": "2026-01-15", "parts": [{"half": Decimal("0.15")}]}


def test_bad_input_raises_and_writes_nothing(store: Store, tmp_path: Path) -> None:
    endless: list[object] = []
    endless.append(endless)
    good = {"address": "a", "valid_from": "2026-01-01", "text": "A."}
    cases: list[tuple[Any, type[Exception], str]] = [
        ({"data": float("nan")}, InputError, "not finite"),
        ({"data": Decimal("Infinity")}, InputError, "not finite"),
        ({"data": endless}, InputError, "nested"),
        ({"data": {1: 2}}, TypeError, "as a key"),
        ({"data": {1, 2}}, TypeError, "not set"),
        ({"valid_from": datetime.min.replace(year=2026)}, InputError, "no time zone"),
        ({"txet": "B."}, InputError, "line 2"),
    ]
    for fields, error, words in cases:
        with pytest.raises(error, match=words) as raised:
            store.load_rows([good, good | fields])
    assert getattr(raised.value, "hint", None) == 'did you mean "text"?'
    assert store.view(OWNER).commit == 1
    nobody: Any = None
    with pytest.raises(TypeError, match="OWNER"):
        store.view(nobody)
    with pytest.raises(InputError, match="effective"):
        store.load("file.md", source="S")
    with pytest.raises(knowable.UnavailableError):
        Store(tmp_path / "store.redb")


def test_an_inquiry_makes_a_pipeline_auditable(store: Store) -> None:
    with store.view("ana").inquiry("helpdesk", {"question": "Meal cap?"}) as inquiry:
        hits = inquiry.search("meal capped", top=1)
        assert inquiry.get("policy:P-99") == []
        with pytest.raises(InputError, match="grounded"):
            inquiry.seal("£99.", checks={"grounded": False})
        manifest = inquiry.seal(f"See {hits[0].address}.", decision="ANSWERED")
    assert manifest.declared and inquiry.manifest == manifest and store.view("ana").replay(manifest.id).ok
    with pytest.raises(InputError, match="sealed"):
        inquiry.get("policy:P-17")
    store.load_rows([{"address": "policy:P-99", "valid_from": "2026-01-01", "text": "Parking."}])
    assert [(entry.id, entry.how) for entry in store.view(OWNER).impact()] == [(manifest.id, "missed")]
    raise_the_meal_cap(store)
    assert [(entry.how, entry.outcome) for entry in store.view(OWNER).impact()] == [("cited", "needs_review")]


def test_a_block_that_fails_or_forgets_abstains(store: Store) -> None:
    with pytest.raises(KeyError), store.view("ana").inquiry("helpdesk") as failed:
        raise KeyError("password")
    with store.view("ana").inquiry("helpdesk") as forgot:
        forgot.get("policy:P-17")
    assert failed.manifest and forgot.manifest
    assert failed.manifest.disposition == forgot.manifest.disposition == "ABSTAIN"
    assert "KeyError" in failed.manifest.answer and "password" not in failed.manifest.to_json()


def test_threads_share_a_store_and_an_inquiry(store: Store, tmp_path: Path) -> None:
    with store.view("ana").inquiry("many") as inquiry, ThreadPoolExecutor(4) as pool:
        assert all(pool.map(inquiry.get, ["policy:P-17"] * 20))
        pool.submit(raise_the_meal_cap, Store(tmp_path)).result()
        manifest = inquiry.seal("Done.")
    assert len(cli(tmp_path, "show", manifest.id)["reads"]) == 20
    assert len(store.view(OWNER).impact()) == 1


@pytest.mark.skipif(os.name != "posix", reason="the lock is tested with flock")
def test_a_call_that_waits_lets_other_threads_run(tmp_path: Path) -> None:
    # With the GIL held, the timer could never release the lock that making a store waits for.
    program = """if True:
        import fcntl, threading, knowable
        lock = open("create.lock", "w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        threading.Timer(0.3, lock.close).start()
        knowable.Store(".")
        assert lock.closed
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=60)


def test_the_script_runs_the_demo_and_keeps_exit_codes(tmp_path: Path) -> None:
    subprocess.run([SCRIPT, "demo", tmp_path], check=True, capture_output=True)
    assert Store(tmp_path / ".knowable").view(OWNER).impact()
    assert cli(tmp_path / ".knowable", "get", "nothing", code=1)["passages"] == []
