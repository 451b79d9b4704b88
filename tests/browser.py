"""Opens reports in headless Chromium, and notes all that a report must never do."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*OFFLINE, "--no-first-run"])
        yield browser
        browser.close()


class Viewer:
    def __init__(self, browser, folder):
        self.page, self.file, self.faults = browser.new_page(offline=True), folder / "viewed.html", []
        self.page.set_default_timeout(10_000)
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", lambda request: request.url == self.file.as_uri() or self.faults.append(request.url))

    def open(self, html):
        self.file.write_text(html, "utf-8")
        self.page.goto(self.file.as_uri())
        return self.page

    def text(self, selector):
        return " ".join(" ".join(self.page.locator(selector).all_inner_texts()).split())

    def press(self, selector, key="Enter"):
        self.page.locator(selector).first.press(key)

    @property
    def cases(self):
        return self.page.locator("tr.case th small").all_inner_texts()

    @property
    def scrolls_sideways(self):
        return self.page.evaluate("() => document.documentElement.scrollWidth > document.documentElement.clientWidth")
