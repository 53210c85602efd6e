"""Follows an auditor and a reviewer through the review pages, in headless Chromium.

Usage: review.py KNOWABLE SCREENSHOT_DIR
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, expect, sync_playwright

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
BINARY, SHOTS = (Path(argument).resolve() for argument in sys.argv[1:3])
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
READS = """name = "control-review"
input = { section = "string" }
evidence.text = { get = '"NIST SP 800-63B#" + section' }
rule = [{ id = "READ", decide = "CONFORMS", because = "The section was read." }]
"""


class Store:
    """A store in a directory, driven by the command line."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.command = [str(BINARY), "--store", str(directory / "store"), "--json"]
        self.run("init")

    def run(self, *args: object) -> Any:
        done = subprocess.run([*self.command, *map(str, args)], capture_output=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def write(self, name: str, text: str) -> Path:
        (self.directory / name).write_text(text, encoding="utf-8")
        return self.directory / name


@contextmanager
def signed_in(browser: Browser, store: Store, name: str) -> Iterator[Page]:
    """A page that has signed in by the form. Any script or policy error fails the test."""
    token = store.run("token", "create", name, "--role", "review")["token"]
    with subprocess.Popen([*store.command, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            url = json.loads(server.stdout.readline())["url"]
            page = browser.new_page(base_url=url, viewport={"width": 1360, "height": 940})
            page.goto("/")
            page.get_by_label("Token").fill(token)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            faults: list[str] = []
            page.on("pageerror", lambda error: faults.append(error.message))
            page.on("console", lambda message: faults.append(message.text))
            page.on("request", lambda it: None if it.url.startswith(url) else faults.append(it.url))
            yield page
            assert not faults, faults
        finally:
            server.terminate()
    assert server.returncode == 0


def shoot(page: Page, name: str) -> None:
    page.wait_for_load_state()
    page.screenshot(path=SHOTS / f"{name}.png")


def press(page: Page, *keys: str) -> None:
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key)


def go(page: Page, *keys: str) -> None:
    with page.expect_navigation():
        press(page, *keys)


def on_a_phone_at_night(page: Page) -> None:
    """The text fills the width, after the outline, light on dark."""
    wide = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 844})
    page.emulate_media(color_scheme="dark")
    text, outline = (page.locator(it).first.bounding_box() for it in (".paragraph > div", ".outline"))
    assert text and outline and wide
    assert text["width"] > 300 and outline["y"] < text["y"], (text, outline)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(page.locator(".document")).to_have_css("background-color", "rgb(24, 31, 43)")
    shoot(page, "reader-phone-dark")
    page.set_viewport_size(wide)
    page.emulate_media(color_scheme="light")


def close_first(page: Page, store: Store, action: str, reason: str) -> str:
    """Closes the worklist's first decision by keyboard, after comparing it with its export."""
    rows = page.locator("tr[data-id]")
    shown = [str(row.get_attribute("data-id")) for row in rows.all()]
    with page.expect_download() as download:
        page.locator("#export").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == shown
    page.get_by_label("Close the chosen").select_option(action)
    press(page, "Escape", "j", "x", "r")
    page.keyboard.type(reason)
    page.evaluate("scrollTo(0, 0)")
    shoot(page, f"impact-{action}")
    go(page, "Enter")
    expect(rows).to_have_count(len(shown) - 1)
    closing = store.run("show", shown[0])["closings"][0]
    assert (closing["by"], closing["reason"]) == ("ana", reason), closing
    return shown[0]


def auditor(browser: Browser, store: Store) -> None:
    """From an erratum in the handbook to a claim decided again."""
    files = EXAMPLES / "handbook"
    edition = ["--source", "Handbook", "--effective", "2026-04-01", "--edition"]
    store.run("load", files / "handbook-2026.md", *edition, "2026", "--published", "2026-03-10")
    store.run("load", files / "parameters.jsonl")
    claims = [("meal", "38.00"), ("meal", "21.50"), ("hotel", "195.00"), ("meal", "44.20")]
    for month, (kind, gbp) in enumerate(claims, start=6):
        inputs = ["--set", f"kind={kind}", "--set", f"gbp={gbp}", "--valid", f"2026-{month:02}-14"]
        store.run("run", files / "playbook.toml", *inputs)
    erratum = files / "handbook-2026-erratum.md"
    store.run("load", erratum, *edition, "2026-erratum", "--published", "2026-05-05")
    store.run("load", files / "restated.jsonl")

    with signed_in(browser, store, "ana") as page:
        shoot(page, "sources")
        press(page, "/")
        page.keyboard.type("evening meal")
        go(page, "Enter")
        shoot(page, "search")
        go(page, "j", "Enter")
        expect(page.locator(".document")).to_contain_text("£40")
        page.get_by_label("As known on").fill("2026-04-30")
        page.get_by_role("button", name="Show").click()
        expect(page).to_have_url(re.compile(r"4\.2&known=2026-04-30$"))
        expect(page.locator(".document")).to_contain_text("£35")
        expect(page.get_by_role("status")).to_contain_text("not today's view")
        page.get_by_role("link", name="Compare with today's").click()
        expect(page.locator("del")).to_have_text("£35.")
        expect(page.locator("ins")).to_have_text("£40.")
        shoot(page, "compare")

        page.get_by_role("link", name="Handbook#4.2").last.click()
        expect(page.locator(".chart rect")).to_have_count(2)
        expect(page.locator(".chart circle.open")).to_have_count(3)
        shoot(page, "history")
        page.locator(".chart circle").last.click()
        expect(page.get_by_role("status")).to_contain_text("evidence has changed")
        shoot(page, "manifest")
        page.get_by_role("link", name="Hindsight").click()
        outcomes = page.get_by_role("row", name="Outcome").locator("td")
        expect(outcomes).to_have_text(["ACCEPT PARTIAL", "ACCEPT FULL", "ACCEPT FULL"])
        shoot(page, "hindsight")

        go(page, "g", "i")
        expect(page.locator("tr[data-id]")).to_have_count(3)
        closed = close_first(page, store, "supersede", "The May erratum raised the meal cap")
        page.get_by_label("Outcome").select_option("changed")
        page.get_by_label("Status").select_option("")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator(f'tr[data-id="{closed}"]')).to_contain_text("Superseded")
        page.locator(f'tr[data-id="{closed}"] .status a').click()
        expect(page.locator(".title")).to_contain_text("ACCEPT FULL")

        missing = store.run("run", files / "playbook.toml", "--set", "kind=taxi", "--set", "gbp=9")
        page.goto(f"/decisions/{missing['id']}")
        expect(page.locator("main h2").first).to_have_text("Failures and open questions")
        shoot(page, "manifest-failed")


def auditor_of_real_errata(browser: Browser, store: Store, corpus: Path) -> None:
    """From the errata that NIST published for SP 800-63B in 2020 to a reaffirmed decision."""
    edition = ["--source", "NIST SP 800-63B", "--effective", "2017-06-22", "--published"]
    store.run("load", corpus / "errata-2017-12-01", *edition, "2017-12-01")
    playbook = store.write("reads.toml", READS)
    for section in ["5.2.2", "5.2.3", "5.2.1"]:
        store.run("run", playbook, "--set", f"section={section}", "--valid", "2019-06-01")
    store.run("load", corpus / "errata-2020-03-02", *edition, "2020-03-02")
    with signed_in(browser, store, "ana") as page:
        page.goto("/read?address=NIST+SP+800-63B+5.2.2&known=2019-12-31")
        expect(page.locator(".outline [aria-current]")).to_contain_text("Rate Limiting")
        shoot(page, "reader")
        on_a_phone_at_night(page)
        go(page, "g", "i")
        expect(page.locator("tr[data-id]")).to_have_count(2)
        expect(page.locator(".redline ins, .redline del").first).to_be_visible()
        close_first(page, store, "reaffirm", "The control meets the corrected wording")


def reviewer(browser: Browser, store: Store) -> None:
    """From a memo to an annotation, on to what the next version changed, and through an escalation."""
    record = EXAMPLES / "revenue" / "record.json"
    store.run("load", EXAMPLES / "revenue" / "evidence.jsonl")
    judgment = store.run("judge", "seal", record)
    with signed_in(browser, store, "rui") as page:
        go(page, "g", "d")
        go(page, "j", "Enter")
        expect(page.locator("main h2").first).to_have_text("Open questions")
        shoot(page, "memo")
        drawn = page.locator(".graph [data-node]")
        expect(drawn).to_have_count(len(judgment["record"]["nodes"]))
        page.locator("#graph").evaluate("graph => graph.scrollIntoView()")
        shoot(page, "graph")
        page.get_by_label("Trace").select_option("t1")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator('[data-node="a1"]')).to_have_count(0)
        page.locator('[data-node="t1"]').click()
        press(page, "a", "ArrowDown", "Tab")
        page.keyboard.type("Where does <b>this</b> range come from?")
        go(page, "Tab", "Enter")
        expect(page.locator("#node-t1 .annotation")).to_contain_text("<b>this</b>")
        shoot(page, "annotation")
        [said] = store.run("show", judgment["id"])["annotations"]
        assert (said["reviewer"], said["node"], said["verdict"]) == ("rui", "t1", "push_back")

        revised = json.loads(record.read_text(encoding="utf-8"))
        revised["question"] += " Answer briefly."
        second = store.run("judge", "seal", store.write("revised.json", json.dumps(revised)))
        page.reload()
        page.get_by_role("link", name=second["id"][:8]).click()
        page.get_by_role("link", name="Changes").click()
        expect(page.locator("ins").first).to_have_text("Answer briefly.")
        shoot(page, "judgment-diff")

        risky = ["--set", "risk_score=0.9", "--set", "evidence_count=3", "--set", "identity_verified=true"]
        escalated = store.run("run", EXAMPLES / "triage" / "playbook.toml", *risky)
        page.goto(f"/decisions/{escalated['id']}")
        expect(page.get_by_label("Ruling")).to_have_value("")
        page.get_by_label("Ruling").select_option("true")
        page.get_by_label("Reason code").select_option("RISK_CONFIRMED")
        shoot(page, "escalation")
        page.get_by_role("button", name="Resolve").click()
        expect(page.locator("main")).to_contain_text("Resolved by rui: RISK_CONFIRMED")


def main() -> None:
    shared = os.environ.get("KNOWABLE_SHARED")
    if not shared and "CI" in os.environ:
        raise SystemExit("CI is set, so KNOWABLE_SHARED must be, for corpora/nist-800-63b")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        expect.set_options(timeout=20_000)
        auditor(browser, Store(Path(tempfile.mkdtemp(dir=scratch))))
        reviewer(browser, Store(Path(tempfile.mkdtemp(dir=scratch))))
        if shared:
            corpus = Path(shared) / "corpora" / "nist-800-63b"
            auditor_of_real_errata(browser, Store(Path(tempfile.mkdtemp(dir=scratch))), corpus)
        else:
            print("skipped: set KNOWABLE_SHARED to test with corpora/nist-800-63b")
    print(f"The review pages work. Screenshots are in {SHOTS}.")


if __name__ == "__main__":
    main()
