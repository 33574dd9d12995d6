"""The language features of `coopls.ide`, converted to LSP. Each is imported when first used, for a quick start."""

from coopls.lsp.features import completion, decorations, formatting, information, navigation, structure
from coopls.lsp.session import Session


def register(server: Session) -> None:
    """Add each feature's handlers to `server`."""
    for module in (decorations, completion, formatting, information, navigation, structure):
        module.register(server)
