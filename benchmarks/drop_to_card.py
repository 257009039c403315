"""From handing `bayeswood app` a file to a card on the screen, against the same command.

python benchmarks/drop_to_card.py [ROWS]

Each run has a newly started app, whose first screen has been up for two seconds. It needs Chromium.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import BAYESWOOD, survey, whole_process

RUNS = 3
MOST_SECONDS_MORE = 1
SECONDS_TO_FIND_THE_FILE = 2
# Playwright's own waits look less and less often; this looks 20 times a second.
SHOWN = "selector => document.querySelector(selector)"


def in_browser(browser, path):
    """The seconds until the card is shown, and until its accuracy is."""
    command = [*BAYESWOOD, "app", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    environment = os.environ | {"BAYESWOOD_DATA_DIR": str(Path(path).with_name("app"))}
    with subprocess.Popen(command, env=environment, **pipes) as process, browser.new_page() as tab:
        try:
            tab.set_default_timeout(0)
            tab.goto(process.stdout.readline())
            time.sleep(SECONDS_TO_FIND_THE_FILE)
            start, seconds = time.perf_counter(), []
            tab.set_input_files("[type=file]", path)
            tab.wait_for_function(SHOWN, arg="[name=target]", polling=50)
            tab.select_option("[name=target]", label="welfare")
            tab.get_by_role("button", name="Make a card").click()
            for selector in ("#card", ".tiles"):
                tab.wait_for_function(SHOWN, arg=selector, polling=50)
                seconds.append(time.perf_counter() - start)
            return seconds
        finally:
            process.terminate()


def main(n_rows=10_000):
    path = survey(n_rows)
    fit = [*BAYESWOOD, "fit", path, "--target", "welfare", "--method", "card"]
    with tempfile.TemporaryDirectory() as folder:
        report = ["--report", Path(folder) / "card.html"]
        commands = [whole_process(command, RUNS)[0] for command in (fit, fit + report)]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        runs = [in_browser(browser, path) for _ in range(RUNS)]
    names = [("the card", "fit"), ("the card with its accuracy", "fit --report")]
    for (shown, command), theirs, own in zip(names, commands, zip(*runs, strict=True), strict=True):
        more = (ours := statistics.median(own)) - theirs
        verdict = "" if more <= MOST_SECONDS_MORE else ", MISSED"
        print(
            f"{n_rows:,} rows to {shown}: {ours:.2f} s, against {theirs:.2f} s for {command}: "
            f"{more:+.2f} s (target at most +{MOST_SECONDS_MORE}{verdict})"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
