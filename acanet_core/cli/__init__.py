"""The `acanet` command. Each sub-command is a module with `run`, imported when it is called."""
