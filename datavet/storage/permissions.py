"""Making results no more readable than their inputs."""

import stat
from collections.abc import Iterable
from pathlib import Path

OWNER, GROUP, OTHERS = stat.S_IRWXU, stat.S_IRWXG, stat.S_IRWXO


def restrict(result: Path, inputs: Iterable[object], destination: Path) -> None:
    """Close a file, or a folder and its files, to everyone who cannot read all the inputs.

    The result is on its way to `destination`. An input that is no path, such as a frame or a database, is private.
    """
    allowed, group = OWNER | GROUP | OTHERS, result.stat().st_gid
    for source in inputs:
        allowed &= _readers(source, group, destination) if isinstance(source, Path) else OWNER
    for path in (result, *result.rglob("*")):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & (GROUP | OTHERS) & ~allowed:
            path.chmod(mode & ~(GROUP | OTHERS) | mode & allowed)


def _readers(source: Path, group: int, destination: Path) -> int:
    """The permission bits of those who can read `source`. A folder that also holds the destination guards both."""
    source, shared = source.resolve(), set(destination.resolve().parents)
    needs = {folder: stat.S_IXOTH for folder in source.parents if folder not in shared} | {source: stat.S_IROTH}
    allowed = OWNER | GROUP | OTHERS
    for path, bit in needs.items():
        try:
            found = path.stat()
        except OSError:
            return OWNER
        if not found.st_mode & bit:
            allowed &= ~OTHERS
        if not found.st_mode & (bit << 3 if found.st_gid == group else bit):
            allowed &= ~GROUP
    return allowed
