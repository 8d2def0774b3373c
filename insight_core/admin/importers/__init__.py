"""Readers for the chat history that operators bring."""
