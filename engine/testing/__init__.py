"""Scenarios, played through the rendered runtime or a real host."""
