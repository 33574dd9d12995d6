"""Where a document's kernels stand."""

from typing import NamedTuple

from lsprotocol import types

from coopc.ir.database import entry_kernels
from coopls.lsp.documents import Document


class EntryPoint(NamedTuple):
    """`header` goes from the first attribute to the name."""

    name: str
    header: types.Range


def entry_points(document: Document) -> list[EntryPoint]:
    """Those that can be run, in the document's own text."""
    db, found = document.db, []
    for kernel in entry_kernels(db):
        item = db.item(kernel.span.owner)
        header = db.locate(kernel.span._replace(first=item.decl.first) if item else kernel.span)
        if kernel.stage == "compute" and header.path == document.path:
            found.append(EntryPoint(kernel.name, document.positions.range(header)))
    return found
