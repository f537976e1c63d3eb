"""The tools that any agent may be granted."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from datavet.agents.definitions import skills
from datavet.agents.quoting import quote
from datavet.agents.tools.base import tool
from datavet.agents.tools.workspace import SKILLS, Workspace, observed
from datavet.db.read_only import Rows
from datavet.errors import Refusal, suggestion
from datavet.sandbox.folder import own_files, read_own, write_own
from datavet.text.formatting import counted, shortened

MAX_CELL_CHARS = 300


def rows_text(result: Rows) -> str:
    """Return a query's result for a model: a line that counts the rows, then the header and each row as JSON."""

    def line(cells: Sequence[object]) -> str:
        return quote([shortened(cell, MAX_CELL_CHARS) if isinstance(cell, str) else cell for cell in cells])

    count = counted(len(result.rows), "row")
    opening = f"The first {count}; there are more." if result.truncated else f"{count}."
    return "\n".join([opening, line(result.columns), *map(line, result.rows)])


def without_row_counts(text: str) -> str:
    """Return stored observations without the counting lines of `rows_text`, whose numbers are not data."""
    return re.sub(r"(?m)^(?:The first )?[0-9,]+ rows?[.;].*$", "", text)


@tool(reveals_values=True)
def query(context: Workspace, sql: str, limit: Annotated[int, Field(ge=1, le=1_000)] = 50) -> str:
    """Run one read-only DuckDB query over the tables. Shows up to `limit` rows."""
    return rows_text(context.query(sql, limit))


@tool("changes", reveals_values=True, runs_code=True)
def execute_python(context: Workspace, code: str) -> str:
    """Run Python, and see what it prints. Variables last between calls. `tables["name"]` and `sql("...")` give
    DataFrames; `pd` and `np` are imported; scipy, sklearn, statsmodels and matplotlib are installed; seaborn,
    pyarrow and tabulate are not. It can write
    only in its working folder, and has no network and no subprocesses."""
    limits = context.agent.limits
    if limits.enable_security_scan and (
        found := [pattern for pattern in limits.execution.blocked_patterns if pattern in code]
    ):
        raise Refusal(f"The user's limits forbid {found[0]!r} in code.")
    return observed(context.sandbox.run(code))


def _check_skill_granted(context: Workspace, name: str) -> str:
    if name not in (granted := [skill.name for skill in context.agent.skills]):
        raise Refusal(f"You have no skill {name!r}. {suggestion(name, granted)}")
    return name


@tool(trusted=True)
def lookup_skill(context: Workspace, skill_name: str, file: str | None = None) -> str:
    """Read a skill, or one of its files."""
    name, most_bytes = _check_skill_granted(context, skill_name), context.agent.limits.file_operations.max_read_bytes
    return skills.read_file(name, file, most_bytes) if file else skills.read_skill(name)


@tool("changes", reveals_values=True, runs_code=True)
def run_skill_script(context: Workspace, skill_name: str, script: str, arguments: list[str] | None = None) -> str:
    """Run one of a skill's Python scripts in the sandbox."""
    file = skills.find_file(_check_skill_granted(context, skill_name), script)
    if not file.endswith(".py"):
        raise Refusal("Only Python scripts can run.")
    return observed(context.sandbox.call("run_script", file=f"{SKILLS}/{skill_name}/{file}", arguments=arguments or []))


@tool()
def list_directory(context: Workspace, directory: str = ".") -> str:
    """The files that you have made."""
    files = own_files(context.folder).items()
    inside = [f"{name} ({size:,} bytes)" for name, size in files if PurePosixPath(name).is_relative_to(directory)]
    return "\n".join(entry for entry in inside if not entry.startswith(".")) or "None."


def _read_text(context: Workspace, path: str) -> str:
    return read_own(context.folder, path, context.agent.limits.file_operations.max_read_bytes).decode(errors="replace")


@tool()
def read_document(context: Workspace, path: str, start_line: Annotated[int, Field(ge=1)] = 1) -> str:
    """Read a text file that you have made."""
    lines = _read_text(context, path).splitlines()[start_line - 1 :]
    most = context.agent.limits.file_operations.max_read_lines
    return "\n".join([*lines[:most], *([f"[Go on at line {start_line + most}.]"] if len(lines) > most else [])])


def _write_text(context: Workspace, path: str, content: str) -> str:
    limits, encoded = context.agent.limits.file_operations, content.encode(errors="replace")
    allowed = limits.allowed_extensions if context.agent.limits.enable_write_validation else ()
    if allowed and not path.lower().endswith(allowed):
        raise Refusal(f"A file's name must end in one of {', '.join(allowed)}.")
    if len(encoded) > limits.max_write_bytes:
        raise Refusal(f"A file may have {limits.max_write_bytes:,} bytes.")
    write_own(context.folder, path, encoded)
    return f"Wrote {path}."


@tool("changes")
def create_document(context: Workspace, path: str, content: str) -> str:
    """Write a text file in your folder."""
    return _write_text(context, path, content)


@tool("changes")
def edit_document(context: Workspace, path: str, old: str, new: str) -> str:
    """Replace a passage that occurs once in a file of yours."""
    text = _read_text(context, path)
    if (count := text.count(old)) != 1:
        raise Refusal(f"That passage occurs {count} times in {path}, and must occur once.")
    return _write_text(context, path, text.replace(old, new))


GRANTABLE = (query, execute_python, list_directory, read_document, create_document, edit_document)
