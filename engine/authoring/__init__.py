"""Help for people who write packs: a starter, lint, a description and editor schemas."""
