"""Short replies, shrunk shell output, compressed notes, and a count of the tokens."""
