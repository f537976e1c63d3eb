"""The host's access to a folder that untrusted code may write. No link in it is ever followed."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from datavet.errors import Refusal


@contextmanager
def _open_without_links(root: Path, relative: str, flags: int) -> Iterator[IO[bytes]]:
    """Yield an ordinary file inside `root`, opened one path part at a time. Refuses links of any kind."""
    path = PurePosixPath(relative)
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in relative:
        raise Refusal(f"{relative!r} is not a path inside your folder.")
    if sys.platform == "win32":
        # It cannot open a path one part at a time. No confined code runs there that could swap a part meanwhile.
        full = root.resolve() / relative
        if full.resolve() != full or root.resolve() not in full.parents or not (full.is_file() or flags & os.O_CREAT):
            raise Refusal(f"{relative!r} is not an ordinary file of your own.")
        full.parent.mkdir(parents=True, exist_ok=True)
        with full.open("wb" if flags & os.O_WRONLY else "rb") as file:
            yield file
        return
    with ExitStack() as stack:
        try:
            folder = os.open(root, os.O_RDONLY)
            stack.callback(os.close, folder)
            for part in path.parts[:-1]:
                if flags & os.O_CREAT:
                    with suppress(FileExistsError):
                        os.mkdir(part, dir_fd=folder)
                folder = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                stack.callback(os.close, folder)
            descriptor = os.open(path.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=folder)
            stack.callback(os.close, descriptor)
        except FileNotFoundError:
            raise Refusal(f"There is no file {relative!r} in your folder.") from None
        except OSError:
            raise Refusal(f"{relative!r} is not an ordinary file of your own.") from None
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode) or found.st_nlink > 1:
            raise Refusal(f"{relative!r} is not an ordinary file of your own.")
        yield stack.enter_context(os.fdopen(descriptor, "wb" if flags & os.O_WRONLY else "rb", closefd=False))


def read_own(root: Path, relative: str, most_bytes: int) -> bytes:
    """Return the content of a file in the agent's folder, or refuse if it is too large."""
    with _open_without_links(root, relative, os.O_RDONLY) as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise Refusal(f"{relative!r} is larger than {most_bytes:,} bytes.")
    return content


def write_own(root: Path, relative: str, content: bytes) -> None:
    """Write a file in the agent's folder, making its parent folders."""
    with _open_without_links(root, relative, os.O_WRONLY | os.O_CREAT) as file:
        file.truncate()
        file.write(content)


def own_files(root: Path) -> dict[str, int]:
    """Return the size of each ordinary file, by its path in the folder."""
    sizes = {}
    for folder, _, names in os.walk(root):
        for path in (Path(folder, name) for name in names):
            with suppress(OSError):
                if stat.S_ISREG((found := path.lstat()).st_mode):
                    sizes[path.relative_to(root).as_posix()] = found.st_size
    return dict(sorted(sizes.items()))
