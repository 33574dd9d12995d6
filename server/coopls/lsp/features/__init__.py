"""The language features of `coopls.ide`, converted to LSP. Each is imported when first used, for a quick start."""

from coopls.lsp.features import completion, information, navigation
from coopls.lsp.session import Session


def register(server: Session) -> None:
    """Add each feature's handlers to `server`."""
    for module in (completion, information, navigation):
        module.register(server)
