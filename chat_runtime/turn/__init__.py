"""The built-in bot's turn: waking, the prompt, the reply and the way out."""
