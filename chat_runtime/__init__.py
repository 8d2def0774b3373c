"""The live process: it records chats and answers in them, from what the pipeline materialized."""
