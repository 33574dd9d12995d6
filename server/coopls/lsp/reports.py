"""What checking one open file finds, in it and in the files that it reads."""

import os
from dataclasses import dataclass, field

from coopc.source.diagnostics import Report, Severity
from coopls.lsp.documents import Document


@dataclass(frozen=True)
class Examination:
    """`dependencies` are the files that the check read or looked for. `included` are those pasted into the text."""

    reports: list[Report] = field(default_factory=list)
    dependencies: frozenset[str] = frozenset()
    included: frozenset[str] = frozenset()


def examine(document: Document) -> Examination:
    workspace, settings, db = document.workspace, document.settings, document.db
    reports = [_at_top(document.path, "warning", "invalid-setting", problem) for problem in settings.problems]
    reports += workspace.reports(db, settings.diagnostics, settings.options)
    reports += workspace.check(document.path, settings.options)
    return Examination(reports, frozenset(db.dependencies()))


def failed_examination(path: str, error: Exception, previous: Examination) -> Examination:
    message = (
        f"coopls could not check {os.path.basename(path)} because of a fault of its own "
        f"({type(error).__name__}: {error}). The server's log has the details."
    )
    return Examination([_at_top(path, "information", "internal-error", message)], previous.dependencies)


def _at_top(path: str, severity: Severity, code: str, message: str) -> Report:
    return Report(path, 1, 1, 1, 1, severity, code, message)
