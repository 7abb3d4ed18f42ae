"""The `packs` command: one thin module per subcommand."""
