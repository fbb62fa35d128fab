"""A student's path: `cogan init`, `cogan lab`, Run All, and a hand on a control."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from cogan_lib.course.copies import copy_course

BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chrome"])), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
pytestmark = pytest.mark.skipif(not BROWSER or os.name == "nt", reason="needs Chromium, on POSIX")


@contextmanager
def lab(home):
    """Yields a function that runs a notebook to its end in a browser, and returns the page."""
    from playwright.sync_api import sync_playwright

    copy_course(home / "course", student=True)
    settings = home / "settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')  # or cells out of view aren't drawn
    names = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"]
    env = os.environ | dict.fromkeys([*names, "JUPYTERLAB_WORKSPACES_DIR"], str(home / "jupyter"))
    env |= {"JUPYTERLAB_SETTINGS_DIR": str(home / "settings")}
    env.pop("MPLBACKEND", None)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        *OFFLINE,
    ]
    command = [sys.executable, "-m", "cogan_lib", "lab", *options]
    server = subprocess.Popen(command, cwd=home / "course", env=env, start_new_session=True)
    try:
        deadline = time.monotonic() + 120
        while not list(home.glob("jupyter/jpserver-*.html")):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        info = json.loads(next(home.glob("jupyter/jpserver-*.json")).read_text())
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)

            def run(name):
                page = browser.new_page(viewport={"width": 1300, "height": 900})
                page.set_default_timeout(180_000)
                page.goto(f"{info['url']}lab/tree/{name}?reset&token={info['token']}")
                page.get_by_text("| Idle").wait_for()
                page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
                page.locator(".jp-OutputArea", has_text="Finished in").wait_for()
                return page

            yield run
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def test_a_slider_changes_the_picture(tmp_path):
    with lab(tmp_path) as run:
        page = run("06_generating.ipynb")
        picture = page.locator("img.widget-image")
        picture.scroll_into_view_if_needed()
        before, address = picture.screenshot(), picture.get_attribute("src")
        page.locator(".noUi-handle").first.press("ArrowRight")
        page.locator(f'img.widget-image:not([src="{address}"])').wait_for()
        assert picture.screenshot() != before
        assert picture.evaluate("image => image.naturalWidth") > 0
