"""A module for each distribution. known.py says what each has."""
