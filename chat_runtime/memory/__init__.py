"""Memory in the live process: the prompt block, members' requests and proactive openings."""
