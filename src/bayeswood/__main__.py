"""`python -m bayeswood`."""

from bayeswood.cli import main

main()
