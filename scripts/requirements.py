"""Print what pyproject.toml requires to build and run, and what the named extras add.

`pip install ".[extra]"` would compile the kernels once more for every extra.
"""

import argparse
import tomllib
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("extras", nargs="*")
parser.add_argument("--oldest", action="store_true", help="pin each lower bound")
given = parser.parse_args()

settings = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
lines = settings["build-system"]["requires"] + settings["project"]["dependencies"]
for extra in given.extras:  # it grows, since one extra may name others
    for line in settings["project"]["optional-dependencies"][extra]:
        if line.startswith("bayeswood["):
            given.extras += line.removeprefix("bayeswood[").removesuffix("]").split(",")
        else:
            lines.append(line)
for line in dict.fromkeys(lines):
    print(line.replace(">=", "==") if given.oldest else line)
