"""Moving from Pallas-Bot: its message table, its examples and its profiles. See docs/pallas.md."""
