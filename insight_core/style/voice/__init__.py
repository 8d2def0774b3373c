"""How a group writes, by counting alone: its habits, the card that tells them, and finishing."""
