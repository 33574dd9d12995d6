"""The front door: files and options in, results out."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from coopc.analysis.calls import link
from coopc.devices.profile import DeviceProfile
from coopc.ir.database import CompilerDatabase, kernels, lowering_diagnostics
from coopc.ir.nodes import Kernel, Program
from coopc.rules import check_kernels
from coopc.semantics.validation import program_diagnostics
from coopc.source.diagnostics import UNSUPPORTED, Diagnostic, Report
from coopc.source.files import Files
from coopc.source.reports import make_reports
from coopc.source.spans import Location
from coopc.spirv.emitter import emit_module

# Checking and lowering recurse on expressions and calls, and generated shaders nest deeply.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 20_000))

_PROGRAMS_KEPT = 32


@dataclass(frozen=True)
class Options:
    """`constants` sets specialization constants by name. `rule_levels` maps a code to a severity or to `off`."""

    defines: tuple[tuple[str, str], ...] = ()
    include_paths: tuple[str, ...] = ()
    entry: str | None = None
    targets: tuple[str, ...] = ("vulkan",)
    devices: tuple[DeviceProfile, ...] = ()
    constants: tuple[tuple[str, bool | int | float], ...] = ()
    rule_levels: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Compilation:
    """`programs` is empty and `spirv` None if any report is an error."""

    reports: list[Report]
    programs: list[Program]
    spirv: bytes | None


class Workspace:
    """Keeps results between calls, so that asking again after an edit redoes only what the edit touched.

    Paths are absolute, or name a buffer opened in `files`. Asking about an unreadable file raises `OSError`.
    """

    def __init__(self) -> None:
        self.files = Files()
        self._databases: dict[tuple[object, ...], CompilerDatabase] = {}

    def database(self, path: str, options: Options) -> CompilerDatabase:
        """The program rooted at `path`, brought up to date."""
        self.files.read(path)
        key = (path, options.defines, options.include_paths)
        db = self._databases.pop(key, None) or CompilerDatabase(self.files, *key)
        self._databases[key] = db
        if len(self._databases) > _PROGRAMS_KEPT:
            del self._databases[next(iter(self._databases))]
        db.synchronise(options.entry, options.constants)
        return db

    def close(self, path: str) -> None:
        self.files.close(path)
        self._databases = {key: db for key, db in self._databases.items() if key[0] != path}

    def kernels(self, path: str, options: Options) -> tuple[Kernel, ...]:
        """The entry points, or the one that the options name."""
        return tuple(kernel for kernel in kernels(self.database(path, options)) if kernel.stage != "library")

    def check(self, path: str, options: Options) -> list[Report]:
        db = self.database(path, options)
        return self.reports(db, self._diagnostics(db, options), options)

    def compile(self, path: str, options: Options, *, debug_lines: bool = False) -> Compilation:
        db = self.database(path, options)
        entries = self.kernels(path, options)
        diagnostics = self._diagnostics(db, options)
        reached = {found for kernel in entries for found in lowering_diagnostics(db, (kernel,))}
        diagnostics = [
            found._replace(severity="error") if found.code == UNSUPPORTED and found in reached else found
            for found in diagnostics
        ]
        reports = self.reports(db, diagnostics, options)
        if not entries and not _has_error(reports):
            message = f'{os.path.basename(path)} has no entry point: mark one with [shader("compute")] or [numthreads]'
            reports += self.reports(db, [Diagnostic("no-entry-point", message, Location(path, 0, 0))], options)
        if _has_error(reports):
            return Compilation(reports, [], None)
        programs = [link(db, kernel) for kernel in entries]
        locate = (lambda span: self.files.range(db.locate(span))) if debug_lines else None
        return Compilation(reports, programs, emit_module(programs, locate))

    def reports(self, db: CompilerDatabase, diagnostics: Iterable[Diagnostic], options: Options) -> list[Report]:
        return make_reports(diagnostics, self.files, db, dict(options.rule_levels))

    def _diagnostics(self, db: CompilerDatabase, options: Options) -> list[Diagnostic]:
        found = kernels(db)
        return [
            *db.syntax_diagnostics(),
            *program_diagnostics(db),
            *lowering_diagnostics(db, found),
            *check_kernels(db, found, options.targets, options.devices),
        ]


def _has_error(reports: list[Report]) -> bool:
    return any(report.severity == "error" for report in reports)
