"""The types that subjects share."""
