"""How a group talks: pairs, labels, profiles, reply shape and guidance."""
