"""Opting out and back in where the bot gives no answer: in a chat that it only listens to, and from a member
who is not recorded. These messages are read before they are stored, since they decide what is."""

import logging
from dataclasses import dataclass

from chat_runtime.ingest.erasure_warnings import ErasureWarnings
from insight_core.admin.erasure import finish_erasures, opt_in, request_erasure
from insight_core.base.errors import InsightError
from insight_core.base.messages.addressing import addressed_text, commanded_bot
from insight_core.base.messages.model import RawMessage
from insight_core.db.chats import bot_accounts
from insight_core.db.erasures import is_erased, read_erasures
from insight_core.db.opt_outs import OptOut, add_opt_out, read_opt_outs
from insight_core.memory.requests import CONSENT_CUE, asks_to_be_forgotten, confirms, opts_back_in
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Consent:
    """Its methods block, and may be given the same message again."""

    workspace: Workspace
    warnings: ErasureWarnings

    def request_in(self, message: RawMessage) -> str | None:
        """Its words, if they are about consent and a member says them to one of our bots."""
        if not (message.is_speech and CONSENT_CUE.search(message.text)):
            return None
        names = self.workspace.settings.for_group(message.group_id).persona.names
        text = addressed_text(message.text, names)
        if not (asks_to_be_forgotten(text) or confirms(text, was_asked=False) or opts_back_in(text)):
            return None
        with self.workspace.store.read() as connection:
            bots = bot_accounts(connection) | {message.bot_id}
        bot_id = commanded_bot(message, message.group_id, message.bot_id, bots, names)
        return text if bot_id and message.user_id not in bots else None

    def follow(self, message: RawMessage, request: str) -> bool:
        """Returns whether it began an erasure, which `finish` carries out."""
        if opts_back_in(request):
            self._opt_in(message)
            return False
        with self.workspace.store.read() as connection:
            if is_erased(read_erasures(connection), message.time, message.user_id):
                return False
            earlier = read_opt_outs(connection).get(message.user_id)
        if asks_to_be_forgotten(request):
            if earlier or not self.workspace.settings.mode_of(message.group_id).speaks:
                self._opt_out(message)
        elif earlier and self._is_in_turn(message, earlier):
            request_erasure(self.workspace, message.user_id)
            return True
        return False

    def finish(self) -> None:
        try:
            finish_erasures(self.workspace)
        except (InsightError, OSError) as error:  # the request is stored
            log.error("An erasure is left for the next sweep to finish: %s", error)

    def _opt_in(self, message: RawMessage) -> None:
        workspace = self.workspace
        max_age = workspace.settings.for_group(message.group_id).turn.max_age_seconds
        if workspace.chat_time() - message.time <= max_age and opt_in(workspace, message.user_id):
            # Only what follows the opt-in is recorded.
            message.time = max(message.time, int(workspace.chat_time()) + 1)

    def _opt_out(self, message: RawMessage) -> None:
        with self.workspace.store.write() as connection:
            add_opt_out(connection, OptOut(message.user_id, message.group_id, message.time))
        log.warning("A member asked to be forgotten, and is no longer recorded: `insight forget --waiting`.")

    def _is_in_turn(self, confirmation: RawMessage, asked: OptOut) -> bool:
        """A sidecar's host does answer in such a chat. If it took a warning to send, that comes first."""
        return (
            confirmation.group_id == asked.group_id
            and 0 <= confirmation.time - asked.time <= self.workspace.settings.memory.confirm_seconds
            and not self.warnings.is_owed(asked.group_id, asked.user_id)
        )
