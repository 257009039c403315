"""What pyproject.toml requires is what the source imports, and the extras are optional."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from support import EXAMPLES, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# Modules that only an extra or the user's own program brings.
OPTIONAL = ["vl_convert", "sqlalchemy", "dask", "distributed", "pandas", "polars", "duckdb"]
OPTIONAL += ["starlette", "uvicorn", "onnx", "docx", "platformdirs"]


def name_of(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def imported_modules():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_dependencies_are_what_the_source_imports():
    others = {*sys.stdlib_module_names, *OPTIONAL, "bayeswood", "cython"}
    providers = packages_distributions()
    needed = {name_of(providers[module][0]) for module in set(imported_modules()) - others}
    assert needed == set(map(name_of, PROJECT["dependencies"]))


def run_without_extras(*arguments):
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL}));"
        "from bayeswood.cli import main; main()"
    )
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_main_job_needs_no_extra():
    done = run_without_extras("compare", EXAMPLES / "iris.csv", "--target", "class")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("extra", "source"),
    [
        ("sql", ["sqlite://", "--table", "wines"]),
        ("dask", [EXAMPLES / "wine.csv", "--scheduler", "never reached"]),
    ],
)
def test_an_absent_extra_names_its_install_command(extra, source):
    assert extra in PROJECT["optional-dependencies"]
    done = run_without_extras("fit", *source, "--target", "class", "--method", "nb")
    assert done.returncode == 1
    assert f"{sys.executable} -m pip install 'bayeswood[{extra}]'" in done.stderr
    assert "Traceback" not in done.stderr
