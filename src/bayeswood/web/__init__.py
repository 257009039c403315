"""HTTP: running a server, and the service that answers for one model."""

from bayeswood.base.extras import importing_extra


def check_installed() -> None:
    """Call it before importing a module that needs the extra `web`."""
    with importing_extra("web"):
        import starlette  # noqa: F401
        import uvicorn  # noqa: F401
