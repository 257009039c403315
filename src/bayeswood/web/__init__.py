"""HTTP: running a server, and the service that answers for one model."""

from importlib.util import find_spec

from bayeswood.base.messages import BayeswoodError


def check_installed() -> None:
    """Call it before importing a module that needs the extra `web`."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise BayeswoodError('To start a server, run in the source folder: pip install ".[web]"')
