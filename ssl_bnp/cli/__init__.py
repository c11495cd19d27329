"""The `ssl-bnp` command: one module for each of its commands, with `add_arguments` and `run`."""
