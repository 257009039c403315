"""The manual's examples run and print what it shows, and its links lead somewhere.

`make check-install` runs this file on an installed package too, with no conftest.py and none of the
development tools but pytest.
"""

import re
import shlex

import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"((?<=```\n)\n)?^```(\w+)\n(.*?)^```", re.M | re.S)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def assert_shows(shown, printed):
    """The lines are among those printed, in order. An ellipsis stands for any text."""
    waiting = iter(printed.splitlines())
    for line in filter(str.strip, shown.splitlines()):
        pattern = ".*".join(map(re.escape, line.rstrip().split("...")))
        found = line.strip() == "..." or any(re.fullmatch(pattern, x.rstrip()) for x in waiting)
        assert found, f"{line!r} is not in\n{printed}"


@every_page
@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    """A block of text straight after an example is what the example prints."""
    monkeypatch.chdir(tmp_path)
    assert run("examples").exit_code == 0
    monkeypatch.syspath_prepend(tmp_path)
    names, printed = {"__name__": "example"}, ""
    for follows, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "text" and follows and printed:
            assert_shows(code, printed)
        printed = ""
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("bayeswood "):
                    result = run(*shlex.split(line, comments=True)[1:])
                    assert result.exit_code == 0, (line, result.stderr)
                    printed += result.output


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
