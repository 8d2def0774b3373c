"""Memory in the live process: the prompt's memory block, and members' requests."""
