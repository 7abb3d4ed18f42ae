"""A delivery process whose state lives in files."""
