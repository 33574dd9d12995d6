"""pygls's protocol, with messages read on one thread and handled, through the scheduler, on another."""

import asyncio
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage

from coopls.lsp.scheduler import Scheduler, Task

_TEXT_SYNCHRONISATION = (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE)


class ScheduledProtocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.scheduler = Scheduler()
        # pygls would keep a second copy of each text, and it breaks lines where editors do not.
        for method in _TEXT_SYNCHRONISATION:
            del self.fm.builtin_features[method]

    def end_with_request(self) -> None:
        """Cancel the running task along with its request, which pygls does not do for a command."""
        task = asyncio.current_task()
        assert task and self.msg_id is not None
        self._request_futures[self.msg_id].add_done_callback(lambda _: task.cancel())

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self.scheduler.submit(Task(partial(self._send_response, data["id"], error=error.to_response_error())))
            raise

    def handle_message(self, message: RPCMessage) -> None:
        method = getattr(message, "method", None)
        if isinstance(message, types.CancelNotification):
            self.scheduler.cancel(message.params.id)
        request_id = getattr(message, "id", None) if method else None
        self.scheduler.submit(
            Task(partial(super().handle_message, message), request_id, method in _TEXT_SYNCHRONISATION)
        )
