"""Long runs against real servers. They need the `service` group of dependencies, and some need Chromium."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

# Without a graphics card, a spinner takes as much of the processor as the run that it waits for.
NO_ANIMATIONS = """
const sheet = new CSSStyleSheet();
sheet.replaceSync("*, *::before, *::after { animation: none !important; transition: none !important }");
document.adoptedStyleSheets = [sheet];
"""


@pytest.fixture
def page(request):
    with sync_playwright() as playwright:
        # Debian's build without a window, or its full one, or else Playwright's own.
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        # Chromium has an allocator of its own.
        env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"], env=env)
        page = browser.new_page(viewport={"width": 1280, "height": 860}, reduced_motion="reduce")
        page.add_init_script(NO_ANIMATIONS)
        page.set_default_timeout(40_000)
        yield page
        if folder := os.environ.get("TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{request.node.name}.png"))
        browser.close()
