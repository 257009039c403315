"""Who may talk to a server: the check before every route, and the names that it answers to."""

import re
from collections.abc import Callable, Collection
from ipaddress import ip_address

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

Refusal = Callable[[Request], Response | None]
_USUAL_PORTS = {"http": ":80", "https": ":443"}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?", re.ASCII)


def guarded(application: ASGIApp, refusal: Refusal) -> ASGIApp:
    """The application, for the requests to which `refusal` gives no answer of its own."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        refused = refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or application)(scope, receive, send)

    return checked


def host_name(host: str) -> str | None:
    """A `Host` in lower case and without its port, if it is well formed."""
    found = _HOST.fullmatch(host.lower())
    return found and (found[1] or found[2])


def origin_of(address: str) -> str | None:
    """A page's origin as a browser sends it, if the address is no more than one."""
    scheme, _, host = address.lower().removesuffix("/").partition("://")
    if scheme not in _USUAL_PORTS or not host_name(host):
        return None
    return f"{scheme}://{host.removesuffix(_USUAL_PORTS[scheme])}"


def is_addressed_here(request: Request, also: Collection[str] = ()) -> bool:
    """Whether its `Host` is a loopback name, or one of `also`.

    Any web page can make its own name point at this machine, and then read the answers.
    """
    name = host_name(request.headers.get("host", "")) or ""
    try:
        return name == "localhost" or name in also or ip_address(name).is_loopback
    except ValueError:
        return False
