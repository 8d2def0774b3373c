"""What the sidecar routes take and give."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from insight_core.base.messages.addressing import calls_by_name
from insight_core.base.messages.ids import FolderId, OpaqueId
from insight_core.base.messages.private import private_chat_id
from insight_core.base.messages.segments import tidy

Text = Annotated[str, Field(max_length=20_000), AfterValidator(tidy)]


class Body(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)


class InChat(Body):
    bot_id: FolderId = Field(description="The bot's account")
    scope: Literal["group", "private"] = Field(description="Where the turn happens")
    group_id: FolderId | Literal[""] | None = Field(None, description="Needed if the scope is group")
    user_id: OpaqueId = Field(description="Who is speaking")

    @model_validator(mode="after")
    def _names_its_group(self) -> Self:
        if self.scope == "group" and not self.group_id:
            raise ValueError("group_id is needed when scope is group")
        return self

    @property
    def chat_id(self) -> str:
        in_group = self.scope == "group" and self.group_id
        return in_group or private_chat_id(self.bot_id, self.user_id)


class ContextRequest(InChat):
    text: Text = Field(description="What they said")
    addressed: bool | None = Field(
        None,
        description="Whether it was said to the bot. By default a member's words were, a game bot's not",
    )

    def is_to_bot(self, names: Sequence[str]) -> bool:
        """For a member's words. A host asks for context in order to answer, so it is unless it says not."""
        return self.addressed is not False or self.scope == "private" or calls_by_name(self.text, names)


class Example(BaseModel):
    trigger: str = Field(description="What a member once said")
    reply: str = Field(description="What another answered")


class ContextAnswer(BaseModel):
    turn_id: str = Field(description="For /v1/deliveries")
    prompt: str = Field(
        description="All of it, to add at the end of your model's prompt for this turn only; may be empty"
    )
    voice: str = Field(description="How the group writes. It seldom changes, so it suits a system message")
    examples: list[Example] = Field(description="The pairs in `prompt`, the closest first")
    remainder: str = Field(description="`prompt` without the voice and the examples")
    sources: tuple[str, ...] = Field(description="The ids of what the prompt was made from")
    reply_max_length: int = Field(description="Characters a bubble, in this group's habit")
    direct_reply: str | None = Field(description="If set, send this and call no model")
    automatic: bool = Field(False, description="The sender looks like an auto-responder: best say nothing")


class DeliveryRequest(Body):
    turn_id: OpaqueId = Field(description="From /v1/context")
    message_id: OpaqueId | None = Field(None, description="The sent message's id, if you have it")
    text: Text = Field(description="What was sent")


class DeliveryAnswer(BaseModel):
    recorded: bool = True


class BadEvent(BaseModel):
    index: int
    error: str


class EventsAnswer(BaseModel):
    stored: int = Field(description="New messages, now committed")
    errors: list[BadEvent] = Field(
        description="The events of a list that were refused; the others are stored"
    )


class Health(BaseModel):
    status: Literal["ok", "failing"]
    faults: list[str] | None = Field(
        None, description="With the token: what keeps it from hearing or speaking"
    )
    warnings: list[str] | None = Field(None, description="With the token: what it is working around")
