"""Hover and signature help."""

from typing import TYPE_CHECKING

from lsprotocol import types

from coopls import settings
from coopls.lsp.documents import Document
from coopls.lsp.session import Session

if TYPE_CHECKING:
    from coopls.ide.signatures import Signature


def markup(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)


def register(server: Session) -> None:
    @server.document_request(types.TEXT_DOCUMENT_HOVER, in_toml=True)
    def hover(document: Document, params: types.HoverParams) -> types.Hover | None:
        from coopls.ide.hover import hover

        offset = document.offset(params.position)
        if setting := settings.hover(document.workspace.files, document.path, offset):
            return types.Hover(markup(setting.markdown), document.range(setting.start, setting.end))
        if not document.is_shader:
            return None
        found = hover(document.db, document.path, offset, document.options, server.positions.uri)
        return types.Hover(markup(found.markdown), server.positions.range(found.place)) if found else None

    @server.document_request(
        types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions(["(", "<", ","], [")", ">"])
    )
    def signature_help(document: Document, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
        from coopls.ide.signatures import signature_help

        found = signature_help(document.db, document.path, document.offset(params.position))
        if found is None:
            return None
        return types.SignatureHelp([*map(signature_information, found.signatures)], found.active, found.parameter)

    def signature_information(signature: "Signature") -> types.SignatureInformation:
        takes_offsets = server.supports(
            "text_document.signature_help.signature_information.parameter_information.label_offset_support"
        )
        parameters, start = [], server.positions.width(signature.label.head)
        for text in signature.label.parameters:
            end = start + server.positions.width(text)
            parameters.append(types.ParameterInformation((start, end) if takes_offsets else text))
            start = end + len(", ")
        documentation = markup(signature.documentation) if signature.documentation else None
        return types.SignatureInformation(str(signature.label), documentation, parameters)
