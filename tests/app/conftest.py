import re
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
import pytest
import xlsxwriter
from report.conftest import browser  # noqa: F401
from servers import ask, running

from bayeswood.app.routes import application
from bayeswood.app.workspace import Workspace

TOKEN = "s3cret"


class Site(NamedTuple):
    port: int
    workspace: Workspace

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}/?token={TOKEN}"

    def get(self, path, headers=None, **query):
        return ask(self.port, f"{path}?{urlencode({'token': TOKEN} | query, True)}", None, headers)

    def post(self, path, **form):
        """The path of the job that it starts, once that has ended."""
        reply = ask(self.port, f"{path}?token={TOKEN}", urlencode(form, True))
        assert reply.status == 303, reply.body
        number = int(re.match(r"/jobs/(\d+)", reply.headers["location"])[1])
        assert self.workspace.jobs[number].ended.wait(60)
        return f"/jobs/{number}"

    def job(self, path):
        return self.workspace.jobs[int(path.rpartition("/")[2])]

    def upload(self, name, content):
        return ask(self.port, f"/files?{urlencode({'token': TOKEN, 'name': name})}", content)

    def open(self, name, content):
        return self.post("/open", file=self.upload(name, content).json["file"])


@contextmanager
def sitting(runs=None):
    with (
        Workspace(runs) as workspace,
        running(lambda port: application(workspace, f"127.0.0.1:{port}", TOKEN)) as port,
    ):
        yield Site(port, workspace)


@pytest.fixture(scope="module")
def site():
    with sitting() as site:
        yield site


@pytest.fixture
def new_tab(browser, site):  # noqa: F811
    """Opens the app. Afterwards, there must have been no error and no request to anywhere else."""
    faults = []

    def new_tab(locale="en", width=1280, site=site):
        origin = site.address.partition("?")[0]
        tab = browser.new_page(locale=locale, viewport={"width": width, "height": 800})
        tab.set_default_timeout(30_000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        tab.goto(site.address)
        return tab

    yield new_tab
    for context in browser.contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """A folder with the same invented loans as a workbook and as a Spanish CSV."""
    folder, random = tmp_path_factory.mktemp("loans"), np.random.default_rng(1)
    rows = [["folio", "ingreso", "edad", "región", "estado"]]
    for number in range(1, 121):
        pay, region = round(random.uniform(10, 90), 2), str(random.choice(["Norte", "Sur"]))
        age = 999 if number % 15 == 0 else int(random.integers(20, 70))
        is_late = random.normal(pay + 30 * (region == "Sur"), 12) < 55
        rows.append([number, pay, age, region, "mora" if is_late else "al día"])
    text = "".join(";".join(map(str, row)).replace(".", ",") + "\r\n" for row in rows)
    (folder / "créditos.csv").write_text(text, "cp1252")
    with xlsxwriter.Workbook(folder / "loans.xlsx") as book:
        for name, own in (("Notes", [["topic", "text"], ["a", "b"]]), ("Loans", rows)):
            sheet = book.add_worksheet(name)
            for place, row in enumerate(own):
                sheet.write_row(place, 0, row)
    return folder
