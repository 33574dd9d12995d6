"""The command line, runner and language server built on `coopc`."""
