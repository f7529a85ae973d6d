"""One Chromium for all the tests here, and a signed-in page for each.

A module defines the fixture `site`, and its tests ask for `page`:

    @pytest.fixture(scope="module")
    def site(tmp_path_factory):
        with Ledger(tmp_path_factory.mktemp("site") / "store") as ledger, serving(ledger) as site:
            yield site

    def test_the_inbox_is_empty(page, site):
        page.goto(f"{site.address}/approvals")

A test fails if its page writes to the console, raises an error or requests anything from another server.
Playwright keeps an event loop running in this thread, so a test here cannot call `asyncio.run`.
"""

import shutil
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from support.browser import DESKTOP
from support.tls_proxy import HOST

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No name is looked up. The one that the TLS proxy answers to is loopback.
    f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE_MS = 30_000  # Only a failing test waits this long, and a busy machine must not fail one.


@pytest.fixture(scope="package")
def chromium():
    # The shell is the same engine without the windows and services around it, which take a third of the time.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if program is None:
        pytest.skip("there is neither `chromium-headless-shell` nor `chromium` on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_tab(chromium):
    """The tab that the tests use in turn, since a new one costs more than most tests."""
    # The proxy's certificate is made later. `TlsProxy.client` does check it.
    return chromium.new_context(viewport=DESKTOP, ignore_https_errors=True).new_page()


@pytest.fixture
def complaints():
    """The texts that the test's pages wrote to the console, and their errors. It must be empty when the test ends.

    Chromium complains of each response with an error's status. A test that expects one checks it, and clears the list.
    """
    texts = []
    yield texts
    assert texts == []


@pytest.fixture
def page(visitor, site):
    """A blank page of a desktop's size, signed in to the module's `site`."""
    sign_in(visitor.context, site)
    return visitor


@pytest.fixture
def visitor(shared_tab, site, complaints):
    """A blank page of a desktop's size, which is not signed in."""
    with watched(shared_tab.context, site, complaints):
        yield shared_tab
    shared_tab.unroute_all()
    shared_tab.goto("about:blank")  # A live page would go on asking a server that has stopped.
    for other in shared_tab.context.pages[1:]:
        other.close()
    shared_tab.context.clear_cookies()
    shared_tab.set_viewport_size(DESKTOP)


@pytest.fixture
def own_page(chromium, site, complaints):
    """A function that opens a signed-in page in a context of its own, with the options of `Browser.new_context`.

    It is slow. Use it only for what cannot be undone in `page`: `java_script_enabled=False`, `clock`, an init script.
    """
    with ExitStack() as stack:

        def open_page(**options):
            context = stack.enter_context(chromium.new_context(**{"viewport": DESKTOP} | options))
            sign_in(context, site)
            stack.enter_context(watched(context, site, complaints))
            return context.new_page()

        yield open_page


def sign_in(context, site):
    """Post the form without drawing it. The context keeps the cookie."""
    reply = context.request.post(
        f"{site.address}/sign-in", form={"token": site.token}, headers={"Origin": site.address}, max_redirects=0
    )
    assert reply.status == 303, reply.text()


@contextmanager
def watched(context, site, complaints):
    """Add to `complaints` whatever the context's pages write to the console, raise, or request from elsewhere."""

    def check_request(request):
        if not request.url.startswith((f"{site.address}/", "file:", "data:")):
            complaints.append(f"requested {request.url}")

    listeners = {
        "request": check_request,
        "console": lambda message: complaints.append(message.text),
        "weberror": lambda error: complaints.append(str(error.error)),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    try:
        yield
    finally:
        for event, listener in listeners.items():
            context.remove_listener(event, listener)
