"""Readers that turn each kind of input into raw records."""
