"""The shader files of a workspace."""

import os
import re
from collections.abc import Iterable, Iterator

from coopc.semantics.database import SourceDatabase
from coopc.source.files import Files, SourceFile
from coopls.ide.references import Reference, references

SHADER_SUFFIXES = (".slang", ".slangh", ".hlsl", ".hlsli")

_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")
_LINKS = re.compile(r"(?:include|import|implementing)\b([^\r\n;]*)")


def shader_files(files: Files, folders: Iterable[str]) -> list[SourceFile]:
    """The open ones, and those on disk outside hidden folders."""
    paths = [path for path in files.buffers() if not path.endswith(".toml")]
    paths += [path for folder in folders for path in _walk(folder)]
    return [source for path in dict.fromkeys(paths) if (source := files.find(path))]


def _walk(root: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name not in _SKIPPED_FOLDERS)
        yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(SHADER_SUFFIXES))


def files_that_may_use(start: Reference, db: SourceDatabase, folders: Iterable[str]) -> list[str]:
    """The files whose programs may name the symbol. The root of `db` comes first."""
    known = references(start, [db])
    if start.is_local and all(each.place.path == db.root.name for each in known):
        return [db.root.name]
    sources = shader_files(db.files, folders)
    links = {source.path: _module_name(" ".join(_LINKS.findall(source.text))) for source in sources}
    seeds = [each.place.path for each in known]
    word = re.compile(rf"\b{re.escape(start.name)}\b")
    # A file that does not spell the name may still be what joins a header to the declaration.
    found = _with_readers([*seeds, *(source.path for source in sources if word.search(source.text))], links)
    if any(each.is_declaration for each in known):
        found &= _with_readers(seeds, links)
    return [db.root.name, *sorted(found.intersection(links) - {db.root.name})]


def _with_readers(paths: list[str], links: dict[str, str]) -> set[str]:
    """Adds the files that seem to include or import one of them, directly or not."""
    found = set(paths)
    pending = list(found)
    while pending:
        stem = os.path.splitext(os.path.basename(pending.pop()))[0]
        mention = re.compile(rf"\b{re.escape(_module_name(stem))}\b")
        readers = {path for path, text in links.items() if path not in found and mention.search(text)}
        found |= readers
        pending += readers
    return found


def _module_name(text: str) -> str:
    return text.replace("-", "_")
