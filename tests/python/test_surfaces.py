"""The scenarios of `tests/scenarios/table.toml` give Python the replies that they give over HTTP.

`tests/all/surfaces.rs` holds HTTP to the Rust API, the command line and MCP.
"""

import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request
import warnings
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pytest
import tomllib
from support import SCRIPT, cli

import knowable

ROOT = Path(__file__).parents[2]
TABLE = tomllib.loads((ROOT / "tests/scenarios/table.toml").read_text())
READERS = ["ana", "bo"]


@contextmanager
def python(store, _tokens):
    opened = knowable.Store(store)
    inquiries = {}

    def ask(reader, operation, arguments):
        # An inquiry belongs to the view that opened it.
        view = inquiries.get(arguments.get("inquiry")) or opened.view(reader)
        try:
            with warnings.catch_warnings(record=True) as told:
                warnings.simplefilter("always")
                reply = view.call(operation, **arguments)
        except knowable.InputError as error:
            return {"ok": False, "error": str(error)}
        assert [str(warning.message) for warning in told] == reply.get("warnings", [])
        if operation == "open_inquiry":
            inquiries[reply["id"]] = view
        return reply

    yield ask


@contextmanager
def http(store, tokens):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([SCRIPT, "--store", store, "serve", "--port", "0", "--json"], stdout=subprocess.PIPE) as server:
        url = json.loads(server.stdout.readline())["url"]
        paths = json.load(opener.open(f"{url}/openapi.json"))["paths"]

        def ask(reader, operation, arguments):
            method, path = TABLE["operations"][operation]["http"].split()
            described = paths[path.replace("{inquiry}", "{id}")][method.lower()]
            path = path.format(id=arguments.pop("id", ""), inquiry=arguments.pop("inquiry", ""))
            query = {}
            for name in [parameter["name"] for parameter in described["parameters"]]:
                value = arguments.pop("query" if name == "q" else name, None)
                if value is not None:
                    query[name] = value if isinstance(value, str) else json.dumps(value)
            body = arguments["text"] if operation == "load" else json.dumps(arguments)
            request = urllib.request.Request(
                f"{url}{path}?{urllib.parse.urlencode(query)}",
                data=body.encode() if "requestBody" in described else None,
                headers={"Authorization": f"Bearer {tokens[reader]}"},
                method=method,
            )
            try:
                reply = json.load(opener.open(request), parse_float=Decimal)
            except urllib.error.HTTPError as refusal:
                return {"ok": False, "error": json.load(refusal)["error"]}
            return reply

        try:
            yield ask
        finally:
            server.terminate()


def part(reply, pointer):
    for step in pointer.split("/"):
        reply = reply[int(step) if isinstance(reply, list) else step]
    return reply


def filled(value, earlier):
    if isinstance(value, list):
        return [filled(item, earlier) for item in value]
    if isinstance(value, dict):
        return {name: filled(item, earlier) for name, item in value.items()}
    if isinstance(value, str) and value.startswith("@"):
        text = (ROOT / value[1:]).read_text()
        return json.loads(text) if value.endswith(".json") else text
    if isinstance(value, str) and value.startswith("$"):
        return part(earlier, value[1:])
    return value


def masked(reply):
    # HTTP adds these to every list, for paging.
    reply = {key: value for key, value in reply.items() if key not in ("at_commit", "total", "next")}
    today = datetime.now(timezone.utc).date()
    days = "|".join(str(today + timedelta(days)) for days in (-1, 0, 1))
    own = rf'("(?:hash|fingerprint)": "\w+)|[\w-]{{32,}}|(?:{days})(?:T[\d:.]+Z)?'
    return re.sub(own, lambda found: found[1] or "*", json.dumps(reply, indent=1, sort_keys=True, default=str))


def play(steps, surface, store):
    cli(store, "init")
    writer = ["--role", "write", "--source", "*"]
    tokens = {name: cli(store, "token", "create", name, *writer)["token"] for name in READERS}
    earlier = {}
    replies = []
    with surface(store, tokens) as ask:
        for step in steps:
            if "owner" in step:
                cli(store, *(word.replace("@", f"{ROOT}/") for word in step["owner"].split()))
                continue
            reply = ask(step.get("as", "ana"), step["op"], filled(step["args"], earlier))
            for pointer, wanted in step.get("expect", {}).items():
                assert part(reply, pointer[1:]) == wanted, step
            earlier[step.get("name")] = reply
            replies.append(masked(reply))
    return replies


@pytest.mark.parametrize("scenario", TABLE["scenario"], ids=lambda scenario: scenario["name"])
def test_python_gets_the_replies_of_http(scenario, tmp_path):
    assert play(scenario["steps"], python, tmp_path / "python") == play(scenario["steps"], http, tmp_path / "http")


def test_impact_keeps_to_the_valid_time_of_its_view(tmp_path):
    store = knowable.Store(tmp_path)
    store.load(ROOT / "tests/scenarios/rows.jsonl")
    playbook = knowable.Playbook.read(ROOT / "tests/scenarios/meal.toml")
    runs = [store.view("ana", valid=day).run(playbook, {"meal": 38}) for day in ("2026-05-01", "2026-06-01")]
    with pytest.warns(UserWarning, match="years back"):
        store.call("correct", address="cap:meal", data={"gbp": 40})
    assert [it.id for it in store.view(knowable.OWNER, valid="2026-06-01").impact()] == [runs[1].id]
    assert len(store.view(knowable.OWNER).impact()) == 2


def test_an_open_view_stops_serving_what_is_erased_or_revoked(tmp_path):
    store = knowable.Store(tmp_path)
    store.load(ROOT / "tests/scenarios/rows.jsonl")
    store.grant("ana", "hr")
    view = store.view("ana")
    assert view.get("staff:9") and view.search("Blaxter") and view.search("agency")
    store.revoke("ana", "hr")
    store.call("erase", address="Act#1", reason="Asked to.")
    assert (view.get("staff:9"), view.search("Blaxter"), view.get("Act#1"), view.search("agency")) == ([], [], [], [])
