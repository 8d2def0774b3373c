"""From a platform's events to stored messages, and which of them wake the bot."""
