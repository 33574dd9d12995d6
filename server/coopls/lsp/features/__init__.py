"""The language features of `coopls.ide`, converted to LSP."""

from coopls.lsp.session import Session


def register(server: Session) -> None:
    """Add each feature's handlers to `server`."""
