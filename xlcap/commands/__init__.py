"""The commands, in groups. Each imports what only it needs as it runs, which keeps the others quick to start."""
