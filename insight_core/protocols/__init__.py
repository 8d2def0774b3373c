"""Game protocols: the commands that other bots offer, and that people are seen to send back."""
