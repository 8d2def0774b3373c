"""The built-in bot's turn: its context, the prompt, the reply and sending it."""
