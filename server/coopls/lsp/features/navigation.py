"""Definitions, references, highlights and rename."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lsprotocol import types

from coopls.lsp.documents import Document
from coopls.lsp.session import Refusal, Session

if TYPE_CHECKING:
    from coopls.ide.references import Reference


@contextmanager
def _refusing_renames() -> Iterator[None]:
    from coopls.ide.rename import CannotRename

    try:
        yield
    except CannotRename as reason:
        raise Refusal(str(reason)) from None


def register(server: Session) -> None:
    positions = server.positions

    @server.document_request(types.TEXT_DOCUMENT_DEFINITION)
    def definition(document: Document, params: types.DefinitionParams) -> list[types.Location]:
        from coopls.ide.definition import definition

        return [*map(positions.location, definition(document.db, document.path, document.offset(params.position)))]

    @server.document_request(types.TEXT_DOCUMENT_TYPE_DEFINITION)
    def type_definition(document: Document, params: types.TypeDefinitionParams) -> list[types.Location]:
        from coopls.ide.definition import type_definition

        return [*map(positions.location, type_definition(document.db, document.path, document.offset(params.position)))]

    def documents_that_may_use(document: Document, start: "Reference") -> list[Document]:
        from coopls.ide.project import files_that_may_use

        return [*map(server.document, files_that_may_use(start, document.db, server.folders()))]

    @server.document_request(types.TEXT_DOCUMENT_REFERENCES)
    def references(document: Document, params: types.ReferenceParams) -> list[types.Location]:
        from coopls.ide.references import reference_at, references

        start = reference_at(document.db, document.path, document.offset(params.position))
        found = references(start, (each.db for each in documents_that_may_use(document, start))) if start else []
        wanted = [each for each in found if params.context.include_declaration or not each.is_declaration]
        return [positions.location(each.place) for each in wanted]

    @server.document_request(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
    def highlights(document: Document, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
        from coopls.ide.references import reference_at, references

        start = reference_at(document.db, document.path, document.offset(params.position))
        kinds = types.DocumentHighlightKind
        return [
            types.DocumentHighlight(positions.range(each.place), kinds.Write if each.is_write else kinds.Read)
            for each in (references(start, [document.db]) if start else ())
            if each.place.path == document.path
        ]

    @server.document_request(types.TEXT_DOCUMENT_PREPARE_RENAME)
    def prepare_rename(document: Document, params: types.PrepareRenameParams) -> types.Range:
        from coopls.ide.rename import renamable_at

        with _refusing_renames():
            return positions.range(renamable_at(document.db, document.path, document.offset(params.position)).place)

    @server.document_request(types.TEXT_DOCUMENT_RENAME)
    def rename(document: Document, params: types.RenameParams) -> types.WorkspaceEdit:
        from coopls.ide.rename import renamable_at, rename

        with _refusing_renames():
            start = renamable_at(document.db, document.path, document.offset(params.position))
            roots = [(each.path, each.options) for each in documents_that_may_use(document, start)]
            places = rename(server.compiler, start, params.new_name, roots)
        return positions.workspace_edit((place, params.new_name) for place in places)
