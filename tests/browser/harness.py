"""A store, its server, and a signed-in page on a desktop or a phone."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Page, Response

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
HANDBOOK = EXAMPLES / "handbook"
BINARY, SHOTS, AXE = (Path(argument).resolve() for argument in sys.argv[1:4])
MAX_PAGE_BYTES = 500_000
PHONE_WIDTH = 390


class Store:
    """A store in a directory, driven by the command line."""

    def __init__(self, within: str) -> None:
        self.directory = Path(tempfile.mkdtemp(dir=within))
        self.command = [str(BINARY), "--store", str(self.directory / "store"), "--json"]
        self.run("init")

    def run(self, *args: object) -> Any:
        done = subprocess.run([*self.command, *map(str, args)], capture_output=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def write(self, name: str, text: str) -> Path:
        (self.directory / name).write_text(text, encoding="utf-8")
        return self.directory / name

    def load_handbook(self, file: str, edition: str, published: str) -> None:
        dates = ["--effective", "2026-04-01", "--published", published]
        self.run("load", HANDBOOK / file, "--source", "Handbook", "--edition", edition, *dates)

    def decide_claims(self, claims: list[tuple[str, str]]) -> None:
        """The first handbook, its caps, and a decision on each kind and amount."""
        self.load_handbook("handbook-2026.md", "2026", "2026-03-10")
        self.run("load", HANDBOOK / "parameters.jsonl")
        batch = self.write("claims.csv", "kind,gbp\n" + "".join(f"{kind},{gbp}\n" for kind, gbp in claims))
        self.run("run", HANDBOOK / "playbook.toml", "--batch", batch, "--valid", "2026-07-14")


def is_fault(message: ConsoleMessage) -> bool:
    # The browser logs every refusal, and the tests ask for some.
    return message.type in ("error", "warning") and "status of 4" not in message.text


@dataclass
class Device:
    browser: Browser
    is_phone: bool

    @contextmanager
    def signed_in(self, store: Store, name: str, *rights: str) -> Iterator[Page]:
        """A page that has signed in by the form. A script or policy error, or a heavy page, fails the test."""
        token = store.run("token", "create", name, "--role", *(rights or ["review"]))["token"]
        with subprocess.Popen([*store.command, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                url = json.loads(server.stdout.readline())["url"]
                width, height = (PHONE_WIDTH, 844) if self.is_phone else (1360, 940)
                page = self.browser.new_page(
                    base_url=url, viewport={"width": width, "height": height}, has_touch=self.is_phone
                )
                page.goto("/")
                page.get_by_label("Token").fill(token)
                with page.expect_navigation():
                    page.keyboard.press("Enter")
                faults: list[str] = []
                responses: list[Response] = []
                page.on("pageerror", lambda error: faults.append(error.message))
                page.on("console", lambda it: faults.append(it.text) if is_fault(it) else None)
                page.on("response", lambda it: responses.append(it))
                yield page
                faults += [it.url for it in responses if not it.url.startswith(url)]
                faults += [it.url for it in responses if int(it.headers.get("content-length", 0)) > MAX_PAGE_BYTES]
                assert not faults, faults
                page.close()
            finally:
                server.terminate()
        assert server.returncode == 0

    def check(self, page: Page, name: str) -> None:
        """In both themes: no serious fault of accessibility, nothing wider than the screen, and a screenshot."""
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} is too wide"
        page.evaluate(AXE.read_text(encoding="utf-8"))
        # Only colours differ between the themes.
        dark = {"runOnly": ["color-contrast", "link-in-text-block"]}
        for theme, rules in [("dark", dark), ("light", {})]:
            page.emulate_media(color_scheme="dark" if theme == "dark" else "light")
            options = {**rules, "resultTypes": ["violations"], "preload": False}
            found = page.evaluate("options => axe.run(options).then(it => it.violations)", options)
            serious = [it for it in found if it["impact"] in ("serious", "critical")]
            assert not serious, (name, theme, [(it["id"], it["nodes"][0]) for it in serious])
            page.screenshot(path=SHOTS / f"{name}-{'phone' if self.is_phone else 'desktop'}-{theme}.png")


def press(page: Page, *keys: str) -> None:
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key)


def go(page: Page, *keys: str) -> None:
    with page.expect_navigation():
        press(page, *keys)


def search(page: Page, words: str) -> None:
    press(page, "/")
    page.keyboard.type(words)
    go(page, "Enter")


def click(page: Page, button: str) -> None:
    with page.expect_navigation():
        page.get_by_role("button", name=button).first.click()
