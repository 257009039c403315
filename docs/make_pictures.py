"""Retake the manual's pictures of the app and of a report, with Chromium.

python docs/make_pictures.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from bayeswood.base.examples import EXAMPLES_FOLDER

DOCS = Path(__file__).parent
PROGRAM = [sys.executable, "-m", "bayeswood"]


def picture_report(tab, scratch):
    page = Path(scratch, "cancer.html")
    fit = ["fit", EXAMPLES_FOLDER / "breast-cancer.csv", "--target", "class", "--report", page]
    subprocess.run([*PROGRAM, *fit], check=True, stdout=subprocess.DEVNULL)
    tab.goto(page.as_uri())
    tab.screenshot(path=DOCS / "report.png")


def picture_app(tab, scratch):
    command, environment = [*PROGRAM, "app", "--no-browser"], {"BAYESWOOD_DATA_DIR": scratch}
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as app:
        try:
            tab.goto(app.stdout.readline())
            tab.get_by_role("button", name="loans.csv").click()
            with tab.expect_navigation():
                tab.get_by_role("button", name="Identifier: loan").first.click()
            tab.get_by_role("button", name="Make a card").click()
            tab.locator(".tiles").wait_for()
            tab.fill("[name=lines]", "8")
            with tab.expect_navigation():
                tab.get_by_role("button", name="Remake the card").click()
            tab.locator(".tiles").wait_for()
            tab.screenshot(path=DOCS / "app.png")
        finally:
            app.terminate()


with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    picture_report(browser.new_page(viewport={"width": 1020, "height": 1050}), folder)
    picture_app(browser.new_page(viewport={"width": 1240, "height": 1205}), folder)
