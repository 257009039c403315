"""In CI, no test can go missing by skipping."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

SKIPS = {
    "in a test": "import pytest\ndef test_it(): pytest.skip('no peer')",
    "on import": "import pytest\npytest.importorskip('no_such_peer')",
}


@pytest.mark.parametrize("skip", SKIPS)
@pytest.mark.parametrize("ci", ["", "true"])
def test_a_skip_fails_only_in_ci(skip, ci, tmp_path):
    for name in ("conftest.py", "databases.py", "saving.py"):
        shutil.copy(ROOT / "tests" / name, tmp_path)
    (tmp_path / "test_skips.py").write_text(SKIPS[skip])
    (tmp_path / "test_passes.py").write_text("def test_it(): pass")
    environment = os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode != 0) == bool(ci), done.stdout
    assert ("1 skipped" in done.stdout) != bool(ci)
