"""The API with the page mounted on it, behind the guard."""

import logging
import os
import socket
import webbrowser

import uvicorn

from app.access.guard import Guard, is_loopback
from app.access.repositories import check_readers
from app.access.users import Users
from app.api.service import create_api
from app.metrics import CountedResponses
from app.page.deferred import DeferredPage
from app.team import Team
from app.terminal import show
from kb.cancellation import cancel_for_shutdown
from kb.errors import BadInput
from kb.private_files import create_private_directory


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, page: DeferredPage) -> None:
        super().__init__(config)
        self._page = page

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        cancel_for_shutdown()
        # An open page holds an event stream. uvicorn would log its cancellation as an error, with a traceback.
        logging.getLogger("uvicorn.error").disabled = True
        await super().shutdown(sockets)
        await self._page.close()


def run_server(team: Team, host: str, port: int, browse: bool) -> None:
    settings = team.settings
    users = Users(settings)
    if not users.must_sign_in and not is_loopback(host):
        raise BadInput(f"Listening on {host} would let others read the repository; set KNOCKON_TOKEN first.")
    check_readers(team, users)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BadInput(
            f"Cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}); try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    team.keep_fresh()
    # Gradio reads and writes files in the current folder, which must not be the reviewed checkout.
    page_directory = settings.home / "page"
    create_private_directory(page_directory)
    os.chdir(page_directory)
    os.environ["GRADIO_TEMP_DIR"] = str(page_directory)
    api = create_api(team)
    page = DeferredPage(team, api.state.queue)
    api.mount("/", page)
    # A site that rebinds its name to us has no token, but it could write the proxy's header.
    hosts = settings.hosts if settings.hosts or settings.proxy_header or is_loopback(host) else None
    app = CountedResponses(Guard(api, users, hosts))
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    show(f"knockon is serving {', '.join(team.assistants)} at {address}", error=True)
    if browse:
        webbrowser.open(address)
    # Without `proxy_headers`, a request's address is its real peer's, which is what a proxy is trusted by.
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1, proxy_headers=False)
    _Server(config, page).run([listener])
