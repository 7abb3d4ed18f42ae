"""Reads folders in a host's own layout, to use as they are or to write out as packs."""
