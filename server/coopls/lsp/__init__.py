"""The language server: the only code that knows LSP, URIs and UTF-16."""
