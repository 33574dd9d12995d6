"""Starts the server on standard input and output."""

import gc
import logging
import os
import sys
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

import attrs

if TYPE_CHECKING:
    from coopls.lsp.session import Session


def serve() -> None:
    """Answer one client until it exits. The log goes to standard error."""
    gc.disable()  # `Collector` does it between pieces of work
    # The thread that reads messages must get its turn quickly for a request to overtake a check.
    sys.setswitchinterval(0.001)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    incoming, outgoing = _claim_standard_streams()
    _import_protocol_types()
    server = _assemble()
    gc.freeze()
    server.serve(incoming, outgoing)


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Move the connection to private descriptors, out of the reach of a stray `print` or a child process."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams


def _import_protocol_types() -> None:
    """Half of lsprotocol's import time goes on generating methods, for hundreds of classes, that nothing here calls."""
    define = attrs.define
    attrs.define = partial(define, slots=False, repr=False, eq=False)
    try:
        import_module("lsprotocol.types")
    finally:
        attrs.define = define


def _assemble() -> "Session":
    from coopls.lsp import actions, disassembly, features, panel, running, status, synchronisation
    from coopls.lsp.diagnostics import Diagnostics
    from coopls.lsp.session import Session

    server = Session()
    diagnostics = Diagnostics(server)
    runs = running.Runs(server, diagnostics)
    synchronisation.register(server, diagnostics)
    status.register(server, diagnostics)
    actions.register(server, diagnostics, runs)
    running.register(server, runs)
    panel.register(server, runs)
    disassembly.register(server)
    features.register(server)
    return server
