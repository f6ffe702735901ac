"""A real Chromium for tests. Import the fixtures that you need into a test module or a conftest."""

import html
import os
import re
import shutil

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    # No name resolves, but a server that a test starts on 127.0.0.1 can be reached.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def find_chromium():
    """Its path. Without one the test is skipped, except in CI, where that would hide a gap."""
    if path := shutil.which("chromium") or shutil.which("chromium-browser"):
        return path
    reason = "There is no chromium on PATH. Install it to run the browser tests."
    (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(reason)


# Not for the whole session: Playwright keeps an event loop running, which upsets kernel clients.
@pytest.fixture(scope="module")
def browser():
    path = find_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a URL, or a file with the network off, in a new profile. Returns Playwright's page.

    `page.requested` lists every URL asked for, and `page.complaints` every error and dialog.
    Other options go to `new_context`.
    """
    contexts = []

    def open_page(target, theme="light", **options):
        is_file = not isinstance(target, str)
        contexts.append(browser.new_context(color_scheme=theme, offline=is_file, **options))
        page = contexts[-1].new_page()
        page.requested, page.complaints = [], []

        def note_dialog(dialog):
            page.complaints.append(dialog.message)
            dialog.dismiss()

        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: page.complaints.append(str(error)))
        page.on("console", lambda line: line.type == "error" and page.complaints.append(line.text))
        page.on("dialog", note_dialog)
        page.goto(target.resolve().as_uri() if is_file else target)
        page.evaluate("document.fonts.ready.then(() => null)")
        return page

    yield open_page
    for context in contexts:
        context.close()


def words_of(path):
    """A page's text without a browser, on one line."""
    body = path.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())
