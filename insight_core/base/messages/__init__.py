"""What a chat message is, and how its text is read."""
