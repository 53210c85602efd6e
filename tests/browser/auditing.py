"""An auditor goes from what needs attention to decisions closed out, and a reviewer rules on an escalation."""

import csv
import re

from harness import EXAMPLES, HANDBOOK, Device, Store, click, go, press, search
from playwright.sync_api import Page, expect

CLAIMS = [("meal", "38.00"), ("meal", "21.50"), ("hotel", "195.00"), ("meal", "44.20"), ("meal", "36.10")]
RISKY = ["--set", "risk_score=0.9", "--set", "evidence_count=3", "--set", "identity_verified=true"]


def exported(page: Page, link: str) -> list[dict[str, str]]:
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def an_erratum(device: Device, store: Store) -> None:
    store.decide_claims(CLAIMS)
    store.load_handbook("handbook-2026-erratum.md", "2026-erratum", "2026-05-05")
    store.run("run", HANDBOOK / "playbook.toml", "--set", "kind=meal", "--set", "gbp=9", "--known", "2026-04-30")
    store.run("run", EXAMPLES / "triage" / "playbook.toml", *RISKY)
    with device.signed_in(store, "ana") as page:
        expect(page.locator("#stale")).to_contain_text("cap:meal, which is STALE")
        expect(page.locator("#waiting")).to_contain_text("triage")
        device.check(page, "attention")
        page.locator("#causes").get_by_role("row", name="Handbook#4.2").get_by_role("link").first.click()
        expect(page.get_by_label("Close out by").locator("option")).not_to_contain_text(["Supersede"])
        store.run("load", HANDBOOK / "restated.jsonl")

        search(page, "44.20")
        expect(page.locator("main")).to_contain_text("1 decision about")
        search(page, "Handbook 4.2")
        go(page, "j", "Enter")
        page.get_by_label("As known on").fill("2026-04-30")
        click(page, "Show")
        expect(page.get_by_role("status")).to_contain_text("not today's view")
        page.get_by_role("link", name="Compare with today's").click()
        expect(page.locator("del")).to_have_text("£35.")
        device.check(page, "compare")
        page.get_by_role("link", name="Handbook#4.2").last.click()
        expect(page.locator(".chart rect")).to_have_count(2)
        expect(page.get_by_role("row", name="Stands")).to_have_count(5)
        device.check(page, "history")
        page.get_by_role("row", name="Stands").last.get_by_role("link").click()
        expect(page.get_by_role("status")).to_contain_text("evidence has changed")
        device.check(page, "manifest")
        page.get_by_role("link", name="Hindsight").click()
        outcomes = page.get_by_role("row", name="Outcome").locator("td")
        expect(outcomes).to_have_text(["ACCEPT PARTIAL", "ACCEPT FULL", "ACCEPT FULL"])
        device.check(page, "hindsight")

        go(page, "g", "i")
        rows = page.locator("tr[data-id]")
        shown = [str(row.get_attribute("data-id")) for row in rows.all()]
        assert [row["id"] for row in exported(page, "Export")] == shown and len(shown) == 5
        expect(page.get_by_role("button", name="Close the chosen")).to_be_disabled()
        page.get_by_label("Close out by").select_option("supersede")
        press(page, "Escape", "j", "j", "x", "r")
        page.keyboard.type("The May erratum raised the meal cap")
        page.evaluate("scrollTo(0, 0)")
        device.check(page, "impact")
        # Someone else is quicker. The refusal keeps what was typed.
        store.run("close", shown[1], "--withdraw", "--reason", "Paid twice")
        go(page, "Enter")
        expect(page.get_by_role("alert")).to_contain_text("withdrawn")
        expect(page.get_by_role("alert")).not_to_contain_text(re.compile("--|knowable "))
        expect(page.get_by_label("Reason")).to_have_value("The May erratum raised the meal cap")
        rows.last.get_by_role("checkbox").check()
        click(page, "Close the chosen")
        expect(rows).to_have_count(3)
        assert store.run("show", shown[-1])["closings"][0]["by"] == "ana"

        page.get_by_label("Verdict").select_option("true")
        click(page, "Filter")
        page.get_by_label("Close out by").select_option("supersede")
        page.get_by_label("Reason").fill("Within the corrected cap")
        click(page, "Close all 2 that match")
        device.check(page, "confirm")
        assert len(store.run("impact", "--open")["manifests"]) == 3
        page.get_by_role("button", name="Supersede 2 decisions").dblclick()
        page.wait_for_url("**/receipt?*")
        page.reload()
        expect(page.locator("h1")).to_have_text("Receipt: 2 decisions closed")
        device.check(page, "receipt")
        assert [row["closed_by"] for row in exported(page, "Export")] == ["ana", "ana"]
        [left] = store.run("impact", "--open")["manifests"]
        assert not left["flipped"]

        page.goto("/impact?standing=superseded")
        expect(rows).to_have_count(3)
        go(page, "g", "d")
        page.get_by_label("Standing").select_option("withdrawn")
        click(page, "Filter")
        expect(page.locator("tr[data-item]")).to_have_count(1)
        page.goto("/decisions")
        device.check(page, "decisions")


def escalations(device: Device, store: Store) -> None:
    playbook = EXAMPLES / "triage" / "playbook.toml"
    own = store.run("run", playbook, *RISKY, "--as", "rui")
    other = store.run("run", playbook, *RISKY, "--as", "pipeline")
    with device.signed_in(store, "rui") as page:
        page.goto(f"/decisions/{own['id']}")
        expect(page.get_by_label("Ruling").locator("option")).to_have_text(["Choose…", "Refuse it"])
        page.goto(f"/decisions/{other['id']}")
        expect(page.get_by_label("Ruling")).to_have_value("")
        expect(page.get_by_label("Reason code")).to_have_value("")
        page.get_by_label("Ruling").select_option("true")
        page.get_by_label("Reason code").select_option("RISK_CONFIRMED")
        device.check(page, "escalation")
        click(page, "Resolve")
        expect(page.locator("main")).to_contain_text("Resolved by rui: RISK_CONFIRMED")
    with device.signed_in(store, "eve", "read") as page:
        page.goto(f"/decisions/{own['id']}")
        expect(page.locator("main form")).to_have_count(0)
        click(page, "Sign out")
        device.check(page, "sign-in")
