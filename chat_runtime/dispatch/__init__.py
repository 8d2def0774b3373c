"""Giving each incoming message to whatever answers it: a command, a turn or a proactive decision."""
