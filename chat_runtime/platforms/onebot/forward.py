"""Forward WebSocket: we connect to the QQ side."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from chat_runtime.platforms.onebot.accounts import Accounts
from chat_runtime.platforms.onebot.calls import Call
from chat_runtime.platforms.onebot.frames import MAX_FRAME_BYTES
from chat_runtime.platforms.onebot.link import Link, Role
from insight_core.base.errors import InputError, SettingsError, describe
from insight_core.base.messages.event_fields import folder_id, optional_object

_FIRST_DELAY, _LONGEST_DELAY = 1.0, 60.0
_TOKEN_REFUSED = (1401, 1403)
_ROLES = {"/api": Role.API, "/event": Role.EVENT}

logger = logging.getLogger(__name__)
# At the debug level the library logs headers and frames: the token, and chat text.
_library_logger = logger.getChild("websockets")
_library_logger.setLevel(logging.INFO)


async def run_forward(
    accounts: Accounts, url: str, token: str, *, sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
) -> NoReturn:
    """Keep one connection up until cancelled."""
    try:
        address = parse_uri(url)
    except InvalidURI, ValueError:
        raise SettingsError("a forward WebSocket address must look like ws://127.0.0.1:3001") from None
    role = _ROLES.get(address.path.rstrip("/"), Role.UNIVERSAL)
    delay = _FIRST_DELAY
    while True:
        try:
            link = await _connect_once(accounts, url, token, role)
        except InvalidStatus as error:
            cause = f"the handshake was refused with HTTP {error.response.status_code}"
        except (OSError, WebSocketException) as error:
            cause = describe(error) or type(error).__name__
        else:
            refused = link.last_retcode in _TOKEN_REFUSED
            cause = "the access token was refused" if refused else "the connection ended"
            # NapCat opens the socket before it checks the token, so an open socket proves nothing.
            if link.bot_id and not refused:
                delay = _FIRST_DELAY
        # Only host and port: the rest of an address may hold the token.
        logger.warning(
            "OneBot at %s:%d: %s; trying again in %.0f s", address.host, address.port, cause, delay
        )
        await sleep(delay)
        delay = min(2 * delay, _LONGEST_DELAY)


async def _connect_once(accounts: Accounts, url: str, token: str, role: Role) -> Link:
    async with connect(
        url,
        additional_headers={"Authorization": f"Bearer {token}"} if token else None,
        max_size=MAX_FRAME_BYTES,
        compression=None,
        ping_timeout=_LONGEST_DELAY,
        proxy=None,  # a proxy meant for the model's endpoint must not be given the token
        logger=_library_logger,
    ) as connection:
        link = Link(_ClientSocket(connection), role, is_reverse=False)
        asking = asyncio.create_task(_ask_for_account(accounts, link))
        try:
            await accounts.serve(link)
        finally:
            asking.cancel()
        return link


async def _ask_for_account(accounts: Accounts, link: Link) -> None:
    """An event names the account too, but a quiet one may send none for hours."""
    while link.bot_id is None and Role.API in link.role:
        response = await link.call(Call("get_login_info", {}), accounts.call_timeout)
        try:
            bot_id = folder_id(optional_object(response or {}, "data"), "user_id")
        except InputError:  # not logged in yet
            await asyncio.sleep(accounts.call_timeout)
        else:
            if link.bot_id is None:
                accounts.attach(link, bot_id)


@dataclass(frozen=True)
class _ClientSocket:
    connection: ClientConnection

    async def frames(self) -> AsyncIterator[str | bytes]:
        with suppress(ConnectionClosed):
            while True:
                yield await self.connection.recv()

    async def send(self, frame: str) -> bool:
        try:
            await self.connection.send(frame)
        except ConnectionClosed:
            return False
        return True

    async def close(self) -> None:
        await self.connection.close()
