"""Packs from git: fetching, pinning, consent, and the edits to `packs.yaml`."""
