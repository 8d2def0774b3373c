"""A private chat is stored like a group, under an id that no group can have."""


def private_chat_id(bot_id: str, user_id: str) -> str:
    return f"{bot_id}/{user_id}"


def private_peer(chat_id: str) -> str | None:
    """The person whom the bot talks to, or None if the chat is a group."""
    return chat_id.partition("/")[2] or None
