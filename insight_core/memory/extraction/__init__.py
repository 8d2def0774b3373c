"""Which messages a model reads, what it is asked, and how its findings are filed."""
