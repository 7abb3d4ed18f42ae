"""The guard pack: secret files, heavy folders and the guards themselves."""
