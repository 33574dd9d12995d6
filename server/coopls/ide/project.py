"""The shader files of a workspace."""

import os
import re
from collections.abc import Iterable, Iterator

from coopc.source.files import Files, SourceFile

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


def files_that_may_use(name: str, sources: list[SourceFile], declaring_paths: Iterable[str]) -> list[str]:
    """Those that spell the name, and those that include or import one of them, since they may be what joins two."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    found = [source.path for source in sources if name in source.text and word.search(source.text)]
    links = {source.path: _module_name(" ".join(_LINKS.findall(source.text))) for source in sources}
    reached = list(dict.fromkeys((*found, *declaring_paths)))
    for path in reached:
        stem = re.compile(rf"\b{re.escape(_module_name(os.path.splitext(os.path.basename(path))[0]))}\b")
        reached += [other for other, text in links.items() if other not in reached and stem.search(text)]
    return [path for path in reached if path in links]


def _module_name(text: str) -> str:
    return text.replace("-", "_")
