"""Follows each user through the review pages in headless Chromium, on a desktop and on a phone.

Usage: review.py KNOWABLE SCREENSHOT_DIR AXE_JS [SCENARIO...]
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from auditing import an_erratum, escalations
from harness import SHOTS, Device, Store
from judging import an_objection
from loading import an_edition_and_a_notice
from playwright.sync_api import expect, sync_playwright
from reading import a_book, real_editions

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def is_wanted(name: str) -> bool:
    return name in sys.argv[4:] or not sys.argv[4:]


def main() -> None:
    shared = os.environ.get("KNOWABLE_SHARED")
    if not shared and "CI" in os.environ:
        raise SystemExit("CI is set, so KNOWABLE_SHARED must be, for corpora/eurlex")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        expect.set_options(timeout=20_000)
        real = Store(scratch)
        for device in [Device(browser, is_phone=False), Device(browser, is_phone=True)]:
            for scenario in [a_book, an_erratum, escalations, an_objection, an_edition_and_a_notice]:
                if is_wanted(scenario.__name__):
                    scenario(device, Store(scratch))
            if not shared:
                print("skipped: set KNOWABLE_SHARED to test with corpora/eurlex")
            elif is_wanted("real_editions"):
                real_editions(device, real, Path(shared) / "corpora")
    print(f"The review pages work. Screenshots are in {SHOTS}.")


if __name__ == "__main__":
    main()
