"""SPEC.md: reading it, judging it and changing it."""
