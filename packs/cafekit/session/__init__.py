"""What the model and the user are told as a session goes on."""
