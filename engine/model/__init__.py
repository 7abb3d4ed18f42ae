"""What a pack is, and how one is loaded."""
