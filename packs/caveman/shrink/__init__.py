"""Takes the noise out of shell output before the model reads it."""
