"""From packs to files."""
