import shutil

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser):
    """Opens a report offline. The test fails if the page throws, or asks for more than files."""
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    faults, addresses = [], []

    def show(file, place="", agent=None):
        page = context.new_page()
        if agent:
            page.add_init_script(
                f"Object.defineProperty(navigator, 'userAgent', {{value: '{agent}'}})"
            )
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(file.as_uri() + place)
        page.wait_for_selector("body[data-ready]")
        return page

    yield show
    context.close()
    assert faults == []
    assert [url for url in addresses if not url.startswith(("file:///", "blob:", "data:"))] == []
