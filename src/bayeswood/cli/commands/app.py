"""`bayeswood app`."""

import click

from bayeswood import web
from bayeswood.base.files import reading
from bayeswood.base.language import SPOKEN
from bayeswood.base.messages import holding
from bayeswood.base.work import PROGRESS_DISPLAY


@click.command()
@click.argument("data", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="Port to listen on; by default any free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def app(data: str | None, port: int, no_browser: bool) -> None:
    """Do the whole job in a browser, starting from the file DATA if it is given.

    The page is served to this machine alone, until Ctrl-C. Runs are kept in your data folder, or
    in the one that BAYESWOOD_DATA_DIR names.

    \b
    Example:
      bayeswood app examples/hogares.sav
    """
    web.check_installed()
    import secrets
    import threading
    import webbrowser

    from bayeswood.app.actions import first_task
    from bayeswood.app.guard import entrance
    from bayeswood.app.records import users_folder
    from bayeswood.app.routes import application
    from bayeswood.app.workspace import Workspace
    from bayeswood.web import server

    task = None
    if data is not None:
        with reading(data) as path:
            task = first_task(path.absolute())
    with (
        server.listen("127.0.0.1", port) as listener,
        holding(PROGRESS_DISPLAY, None),
        Workspace(users_folder()) as workspace,
    ):
        origin, token = server.address_of(listener), secrets.token_urlsafe(24)
        address = f"{origin}/?token={token}"

        def ready(page: str) -> None:
            workspace.first = workspace.start(task) if task else None
            click.echo(address)
            click.echo(
                SPOKEN.get().say("The app is at that address. Press Ctrl-C here to end it."),
                err=True,
            )
            if not no_browser:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()

        with entrance(address) as page:
            site = application(workspace, origin.removeprefix("http://"), token)
            server.run(site, listener, lambda: ready(page))
