"""Every speed target, beside its peers. Run it on a machine that is doing nothing else.

python benchmarks/run_all.py [--quick]

With --quick, each slow peer runs once, and only naive Bayes gets a million rows.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from timing import ONCE


def scripts(quick):
    """Each script, with its arguments."""
    return [
        ["csv_to_model.py"],
        ["predict.py"],
        ["trees.py", *([] if quick else ["--large"])],
        ["refined_speed.py", "100k", *([] if quick else ["1m"])],
        ["card_speed.py", "wait", "two_classes", "100k", *([] if quick else ["1m"])],
        ["networks.py"],
        ["validation.py", "time"],
        *([] if quick else [["network_studies.py"]]),
        *([] if quick else [["effects.py"]]),
        ["tan.py"],
        ["text.py", "speed"],
        ["study.py"],
        ["drop_to_card.py"],
        ["serve.py", *(["20000"] if quick else [])],
        *([] if quick else [["scaling.py"]]),
    ]


def run(script, arguments, environment):
    """Show what a script prints. Returns how many targets it missed, or None if it failed."""
    command = [sys.executable, "-u", Path(__file__).with_name(script), *arguments]
    missed = 0
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            missed += "MISSED" in line
    return None if process.returncode else missed


def main(quick):
    environment = os.environ | ({ONCE: "1"} if quick else {})
    missed, start = {}, time.perf_counter()
    for script, *arguments in scripts(quick):
        print(f"\n== {script} (after {time.perf_counter() - start:.0f} s)", flush=True)
        missed[script] = run(script, arguments, environment)
    print(f"\nTook {time.perf_counter() - start:.0f} s.")
    print(f"Targets missed: {sum(filter(None, missed.values()))}")
    if failed := [script for script, count in missed.items() if count is None]:
        sys.exit(f"Did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--quick"]):
        sys.exit(__doc__)
    main(quick=bool(sys.argv[1:]))
