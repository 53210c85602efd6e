"""An engineer previews an edition and a notice, and commits them."""

from harness import HANDBOOK, Device, Store, click, go
from playwright.sync_api import expect

NOTICE = """# Amendment of the handbook

The Handbook is amended as follows:

(1) In section 4.1, "£180" is replaced by "£195".

(2) In section 4.3, "first class" is replaced by "any class".
"""
GAP = "\n### 4.6 Taxis\n\nA taxi is reimbursed after ten at night.\n"


def an_edition_and_a_notice(device: Device, store: Store) -> None:
    store.decide_claims([("meal", "38.00"), ("hotel", "195.00")])
    erratum = store.write("erratum.md", (HANDBOOK / "handbook-2026-erratum.md").read_text(encoding="utf-8") + GAP)
    with device.signed_in(store, "eli", "write", "--source", "Handbook") as page:
        go(page, "g", "l")
        device.check(page, "load")
        before = store.run("log")["commits"][0]
        page.get_by_label("File").first.set_input_files(erratum)
        page.get_by_label("Source", exact=True).fill("Contracts")
        page.get_by_label("Effective from").fill("2026-04-01")
        click(page, "Preview")
        expect(page.get_by_role("alert")).to_contain_text("Contracts")
        expect(page.get_by_label("Effective from")).to_have_value("2026-04-01")
        page.get_by_label("Source", exact=True).fill("Handbook")
        click(page, "Preview")
        expect(page.locator(".outline")).to_contain_text("4.6 Taxis")
        expect(page.locator(".doubts")).to_contain_text("erratum.md")
        expect(page.locator("#redline del")).to_have_text("£35.")
        expect(page.locator("#affected tr[data-id]")).to_have_count(1)
        assert store.run("log")["commits"][0] == before
        page.locator(".doubts").evaluate("it => it.scrollIntoView()")
        device.check(page, "preview")

        # What is committed is what was seen.
        page.get_by_label("Note").fill("From the May circular")
        expect(page.locator(".commit button")).to_be_disabled()
        click(page, "Preview")
        store.run("correct", "Handbook#4.3", "--text", "Rail is free.", "--valid", "2026-07-01")
        page.get_by_label("I have checked").check()
        click(page, "Commit")
        expect(page.get_by_role("alert")).to_contain_text("changed since your preview")
        page.get_by_label("I have checked").check()
        click(page, "Commit")
        page.reload()
        device.check(page, "committed")
        page.get_by_role("link", name="Open the 1 decision").click()
        expect(page.locator("tr[data-id]")).to_have_count(1)
        assert store.run("get", "Handbook#4.2", "--origins")["origins"][0]["file"] == "erratum.md"

        go(page, "g", "l")
        page.get_by_label("File").first.set_input_files(store.write("Circular 3.md", NOTICE))
        page.get_by_label("It is").select_option("notice")
        page.get_by_label("Source", exact=True).fill("Handbook")
        page.get_by_label("Effective from").fill("2026-06-01")
        click(page, "Preview")
        expect(page.locator("#redline ins")).to_contain_text("£195")
        expect(page.locator(".doubts")).to_contain_text("first class")
        expect(page.locator("#affected")).to_contain_text("hotel")
        device.check(page, "preview-notice")
        page.get_by_label("Leave 1 instruction unapplied").check()
        click(page, "Commit")
        page.get_by_role("link", name="Read it").click()
        expect(page.locator(".document")).to_contain_text("by Circular 3")
        expect(page.locator("main")).to_contain_text("was not applied")
