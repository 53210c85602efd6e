"""A reader finds a provision, follows its links, sees what has amended it and what will, and prints it."""

import re
from pathlib import Path

from harness import Device, Store, click, go, search
from playwright.sync_api import expect

RULES = """# Records rules

## 1 Definitions

(a) "Incident" means any loss of customer records.

(b) "Officer" means the person who answers for those records.

## 2 Reports

(a) The Officer must report an Incident within 72 hours.

(b) A report gives:

- the cause;
- the records lost; and
- the steps taken.

(c) It is sent by fax.

## 3 Fines

A failure under section 2(a) is fined as follows. Sections 1 and 2 apply.

| Delay | Fine |
|---|---|
| One day | £100 |
| A week | £900 |
"""
AMENDMENT = '[[operation]]\ninstruction = "item 1"\ndo = "replace"\nat = ["section 2(a)"]\nold = "{}"\nnew = "{}"\n'
DELETION = '[[operation]]\ninstruction = "item 4"\ndo = "delete"\nat = ["section 2(c)"]\n'
SOURCE = "Acme Records Rules"


def a_book(device: Device, store: Store) -> None:
    source = ["--source", SOURCE, "--published", "2020-01-01", "--effective"]
    store.run("load", store.write("rules.md", RULES), *source, "2020-01-01", "--edition", "2020")
    store.run("amend", store.write("Act 7.toml", AMENDMENT.format(72, 48)), *source, "2022-01-01")
    store.run("amend", store.write("Act 8.toml", DELETION), *source, "2023-01-01")
    store.run("amend", store.write("Act 9.toml", AMENDMENT.format(48, 24)), *source, "2999-01-01")
    with device.signed_in(store, "ana", "read") as page:
        expect(page.locator("#coming")).to_contain_text("2999-01-01")
        expect(page.get_by_role("link", name="Load", exact=True)).to_have_count(0)
        go(page, "g", "s")
        device.check(page, "standards")
        page.get_by_role("link", name=SOURCE).click()
        text = page.locator(".document")
        expect(text.locator("ul li")).to_have_count(3)
        expect(text.get_by_role("columnheader")).to_have_text(["Delay", "Fine"])
        expect(text).to_contain_text("Amended from 2022-01-01 by Act 7, item 1")
        expect(text).to_contain_text("2(c) deleted from 2023-01-01 by Act 8, item 4")
        expect(text.locator(".origin").first).to_contain_text("From rules.md, line 1")
        words, outline = (page.locator(it).first.bounding_box() for it in (".paragraph > div", ".outline"))
        assert words and outline and words["width"] > 300 and outline["y"] < words["y"], (words, outline)

        term = text.locator("a.term", has_text="Incident").last
        term.tap() if device.is_phone else term.hover()
        expect(page.get_by_role("note")).to_contain_text("any loss of customer records")
        device.check(page, "reader")
        page.keyboard.press("Escape")
        text.get_by_role("link", name="Sections 1 and 2").click()
        expect(page.get_by_role("note").get_by_role("link")).to_have_text(["1", "2"])
        page.keyboard.press("Escape")
        text.get_by_role("link", name="Changes on 2999-01-01").click()
        expect(page.locator("ins")).to_have_text("24")

        page.goto(f"/read?address={SOURCE} 3")
        page.get_by_label("In force on").fill("2021-06-01")
        click(page, "Show")
        text.get_by_role("link", name="section 2(a)").click()
        expect(page).to_have_url(re.compile("valid=2021-06-01"))
        expect(text).to_contain_text("72 hours")
        expect(text).not_to_contain_text("Amended")
        expect(page.locator(".referrers a")).to_have_text(["3"])

        page.goto("/")
        search(page, "records rules 2(a)")
        expect(page.get_by_role("link", name=f"{SOURCE}#2(a)").first).to_be_visible()
        expect(page.locator("main")).to_contain_text("Did you mean")
        search(page, "reporting incidents")
        device.check(page, "search")
        page.locator(".hits").get_by_role("link", name="#2(a)").click()
        expect(page.locator("#hit mark")).to_have_text(["report", "Incident"])
        expect(page.locator("#hit")).to_be_in_viewport()
        expect(text).to_contain_text("A report gives")
        device.check(page, "hit")

        page.goto(f"/read?address={SOURCE}&valid=31/31/2020")
        expect(page.get_by_label("In force on")).to_have_value("31/31/2020")
        expect(page.get_by_role("alert")).not_to_contain_text("--")
        device.check(page, "refusal")
        page.goto("/read?address=Acme Records Rules 99")
        device.check(page, "miss")

        page.goto(f"/read?address={SOURCE}&limit=2&offset=2")
        expect(text).not_to_contain_text("£900")
        page.emulate_media(media="print")
        expect(text).to_contain_text(re.compile("Definitions.*Reports.*£900", re.DOTALL))
        expect(page.locator(".top, .outline, .filters, .pager, .aside").locator("visible=true")).to_have_count(0)


def real_editions(device: Device, store: Store, corpora: Path) -> None:
    """The GDPR as published and as corrected, beside the SFDR's four editions."""
    if not store.run("ls")["sources"]:
        store.run("load", corpora / "eurlex" / "versions.csv")
    with device.signed_in(store, "ana", "read") as page:
        go(page, "g", "s")
        page.get_by_role("row", name="GDPR").get_by_role("link", name="as published").click()
        page.get_by_role("link", name="Next").click()
        page.goto("/read?address=GDPR 37(1)(c)&edition=as published")
        expect(page.locator(".document")).to_contain_text("Article 9 and personal data")
        page.get_by_role("link", name="Compare with today's").click()
        expect(page.locator("ins")).to_have_text("or")

        page.goto("/read?address=GDPR Art. 33")
        expect(page.locator(".outline [aria-current]")).to_contain_text("Notification")
        term = page.locator(".document a.term", has_text="personal data breach").nth(1)
        term.tap() if device.is_phone else term.hover()
        expect(page.get_by_role("note")).to_contain_text("breach of security")
        device.check(page, "reader-gdpr")
        page.keyboard.press("Escape")
        page.locator(".document").get_by_role("link", name="Article 55").click()
        expect(page.locator(".referrers").first).to_contain_text("33(1)")

        search(page, "information on websites")
        page.get_by_role("link", name="SFDR", exact=True).click()
        expect(page.locator(".hits h2").first).to_contain_text("SFDR")
        expect(page.locator(".hits h2", has_text="GDPR")).to_have_count(0)

        page.goto("/compare?address=SFDR")
        page.get_by_label("Edition").first.select_option("as published")
        click(page, "Compare")
        page.locator(".outline a").last.click()
        expect(page.locator(":target")).to_be_in_viewport()
        page.evaluate("scrollTo(0, 0)")
        device.check(page, "compare-sfdr")
        for target in ["read?address=GDPR", "history?address=GDPR", "compare?address=GDPR&from=2000-01-01"]:
            page.goto(f"/{target}")
            expect(page.locator("h1")).to_contain_text("GDPR")
