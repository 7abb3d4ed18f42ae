"""Shortens a prose file in place: a model writes the text, and code decides whether it stands."""
