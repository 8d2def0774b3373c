"""`insight doctor`."""
