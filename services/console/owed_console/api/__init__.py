"""The HTTP API: thin routes over `owed_console.console`."""
