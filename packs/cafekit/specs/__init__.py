"""Specs: finding, reading, checking and changing them."""
