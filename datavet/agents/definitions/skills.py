"""Skills: an agent knows their names and descriptions, and reads the rest when it asks."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pydantic import ConfigDict, Field

from datavet.configuration import config_file, folder_names, read_markdown, roots, validated
from datavet.errors import InputError, Refusal, suggestion
from datavet.records import Record
from datavet.storage.files import sha256_of
from datavet.text.translation import _

MAX_LINKED_CHARS = 8_000
LINK = re.compile(r"\]\(<?([^)#>]+)")


class FrontMatter(Record):
    model_config = ConfigDict(extra="ignore")

    name: str = Field(pattern=r"^[a-z0-9-]{1,64}$")
    description: str = Field(min_length=1, max_length=1_024)


class Skill(Record):
    name: str
    description: str
    has_scripts: bool
    fingerprint: str
    """A hash of all its files, so that a change to any of them reaches the cache key."""


def skill_names() -> list[str]:
    return folder_names("skills", "SKILL.md")


def skill_files(name: str) -> dict[str, Path]:
    """Return a skill's files by relative path, without hidden files and links that lead out of its folder."""
    files = {}
    for folder in (root / "skills" / name for root in reversed(roots())):
        for path in folder.rglob("*"):
            relative = path.relative_to(folder)
            hidden = any(part.startswith((".", "__pycache__")) for part in relative.parts)
            if not hidden and path.is_file() and path.resolve().is_relative_to(folder.resolve()):
                files[relative.as_posix()] = path
    return dict(sorted(files.items()))


def load_skill(name: str, named_in: Path) -> Skill:
    """Return a skill's summary. `named_in` is the file to name if there is no such skill."""
    if name not in skill_names() or not (path := config_file(f"skills/{name}/SKILL.md")):
        raise InputError(
            _(
                "{path}: there is no skill {name}. {hint}",
                path=named_in,
                name=repr(name),
                hint=suggestion(name, skill_names()),
            )
        )
    front = validated(FrontMatter, read_markdown(path)[0], _("{path}, in its front matter", path=path))
    if front.name != name:
        raise InputError(
            _(
                "{path}: the name is {name}, and must equal its folder's, {folder}.",
                path=path,
                name=repr(front.name),
                folder=repr(name),
            )
        )
    files = skill_files(name)
    return Skill(
        name=name,
        description=" ".join(front.description.split()),
        has_scripts=any(file.endswith(".py") for file in files),
        fingerprint=hashlib.sha256(
            repr({key: sha256_of(skill_file) for key, skill_file in files.items()}).encode()
        ).hexdigest(),
    )


def skills_section(skills: Sequence[Skill]) -> str:
    """Return the part of the system prompt that lists the skills, or "" if there are none."""
    lines = [f"- {skill.name}: {skill.description}" for skill in skills]
    return "\n".join(["# Skills\n\nRead one with `lookup_skill` if you need it.", *lines]) if skills else ""


def find_file(name: str, file: str) -> str:
    """Return the normalised path of one of a skill's files, or refuse if it has no such file."""
    files, wanted = skill_files(name), PurePosixPath(file).as_posix()
    if wanted not in files:
        raise Refusal(f"The skill {name} has no file {file!r}. {suggestion(file, files)}")
    return wanted


def read_file(name: str, file: str, most_bytes: int) -> str:
    """Return the start of one of a skill's text files."""
    with skill_files(name)[find_file(name, file)].open("rb") as opened:
        content = opened.read(most_bytes)
    if b"\0" in content:
        raise Refusal(f"{file} is not text.")
    return content.decode("utf-8-sig", errors="replace")


def read_skill(name: str) -> str:
    """Return a skill's instructions, as many of its linked notes as fit, and a list of its other files."""
    files = skill_files(name)
    parts, room = [read_markdown(files.pop(find_file(name, "SKILL.md")))[1]], MAX_LINKED_CHARS
    for linked in (PurePosixPath(unquote(link.strip())).as_posix() for link in LINK.findall(parts[0])):
        if linked in files and linked.endswith((".md", ".txt")) and (size := files[linked].stat().st_size) <= room:
            parts.append(f"--- {linked} ---\n{read_file(name, linked, room).strip()}")
            room -= size
            del files[linked]
    others = [f"Other files, to read with `file`: {', '.join(files)}"] if files else []
    return "\n\n".join([*parts, *others])
