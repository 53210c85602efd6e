"""A reviewer objects to a node of a memo, and follows the objection through the author's answer."""

import json
import zipfile

from harness import EXAMPLES, Device, Store, click, go, press
from playwright.sync_api import expect


def an_objection(device: Device, store: Store) -> None:
    record = EXAMPLES / "revenue" / "record.json"
    store.run("load", EXAMPLES / "revenue" / "evidence.jsonl")
    first = store.run("judge", "seal", record)
    with device.signed_in(store, "rui") as page:
        go(page, "g", "d")
        go(page, "j", "Enter")
        expect(page.locator("main h2").first).to_have_text("Open questions")
        expect(page.locator(".graph [data-node]")).to_have_count(len(first["record"]["nodes"]))
        page.locator("#graph").evaluate("graph => graph.scrollIntoView()")
        device.check(page, "graph")
        page.get_by_label("Trace").select_option("t1")
        click(page, "Filter")
        expect(page.locator('[data-node="a1"]')).to_have_count(0)
        page.locator('[data-node="t1"]').click()
        node = page.locator("#node-t1")
        press(page, "a")
        expect(node.get_by_label("Verdict")).to_have_value("")
        node.get_by_label("Verdict").select_option("push_back")
        click(page, "Record")
        expect(page.get_by_role("alert")).to_have_text("That did not work.Only an approval may come without words.")
        expect(node.get_by_label("Verdict")).to_have_value("push_back")
        node.get_by_label("Note, unless").fill("Where does <b>this</b> range come from?")
        click(page, "Record")
        expect(node.locator(".annotation")).to_contain_text("<b>this</b>")

        unanswered = store.run("judge", "seal", record)
        assert unanswered["disposition"] == "REVISE"
        revised = unanswered["record"]
        revised["question"] += " Answer briefly."
        [asked] = [it for it in revised["nodes"] if it.get("challenge", {}).get("dimension") == "review"]
        asked["response"] = {"action": "defend", "text": "From the last twelve contracts."}
        last = store.run("judge", "seal", store.write("revised.json", json.dumps(revised)))

        go(page, "g", "a")
        page.locator("#objections a").click()
        expect(page.locator("#objections")).to_contain_text(f"Open, made on {first['id'][:12]}")
        expect(page.locator('.graph [data-node="t1"] rect.flagged')).to_have_count(1)
        expect(node.locator(".annotation")).to_contain_text("From the last twelve contracts.")
        device.check(page, "memo")
        with page.expect_download() as download:
            page.get_by_role("link", name="Export").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            archive.extractall(store.directory / "export")
        [file] = (store.directory / "export").glob("*/annotations.json")
        [said] = json.loads(file.read_text(encoding="utf-8"))
        assert said["open"] and said["annotation"]["record"]["body"]["reviewer"] == "rui"
        assert store.run("verify", file.parent)["ok"]

        page.get_by_role("link", name="Changes").click()
        expect(page.locator("#disposition")).to_contain_text(f"from REVISE to {last['disposition']}")
        expect(page.locator("#responses")).to_contain_text("Defend From the last twelve contracts.")
        expect(page.locator("ins").first).to_have_text("Answer briefly.")
        device.check(page, "judgment-changes")

        page.get_by_role("link", name="Memo").click()
        node.get_by_text("Annotate t1").click()
        node.get_by_label("Verdict").select_option("approve")
        click(page, "Record")
        expect(page.locator("#objections")).to_have_count(0)
        expect(node).to_contain_text("Settled")
