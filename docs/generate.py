"""Write the manual's tables of commands, kinds of finding and steps from the code.

    uv run python docs/generate.py

Each table stands in a page between `<!-- generated: NAME -->` and `<!-- end generated -->`.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from typer.main import get_command

from datavet.readiness.kinds import KINDS
from datavet.recipes.steps import STEPS, arguments_of
from datavet_cli import dabench, main

DOCS = Path(__file__).resolve().parent
COMMAND = "uv run python docs/generate.py"
REGION = re.compile(r"(?s)(<!-- generated: (?P<name>[\w ]+) -->\n).*?(<!-- end generated -->)")


def cell(text: str) -> str:
    """Return the text on one line, with nothing that would end a table's cell or be taken for markup."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"[\\*<$]", r"\\\g<0>", prose) for prose in parts[::2]]
    return "".join(parts).replace("|", r"\|")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([cell(text) for text in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def all_commands() -> dict[str, Any]:
    """Return each command and group of commands by its full name, such as `datavet bench run`."""

    def walk(name: str, command: Any) -> Iterator[tuple[str, Any]]:
        yield name, command
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {word}", inner)

    return dict([*walk("datavet", get_command(main.app)), *walk("dabench", get_command(dabench.app))])


def command_section(name: str, command: Any) -> str:
    context = command.context_class(command)
    usage = re.sub(r"[{}]", "", " ".join([name, *command.collect_usage_pieces(context)]))
    records = filter(None, (param.get_help_record(context) for param in command.params))
    rows = [(f"`{written}`", meaning) for written, meaning in records]
    parts = [f"## `{name}`", cell(command.help or ""), f"```text\n{usage}\n```"]
    if rows:
        parts.append(table(["Argument or option", "Meaning"], rows))
    return "\n\n".join(filter(None, parts))


def commands() -> str:
    """Return a section for each command. A group gets one only if it has options of its own."""
    return "\n\n".join(
        command_section(name, command)
        for name, command in all_commands().items()
        if command.params or not hasattr(command, "commands")
    )


def kinds() -> str:
    rows = [(f"`{name}`", kind.title, kind.summary) for name, kind in sorted(KINDS.items())]
    return table(["Kind", "Title in the report", "Meaning"], rows)


def steps(repairs: bool) -> str:
    rows = []
    for name, step in STEPS.items():
        if step.repairs == repairs:
            required = [f"`{field}`" for field in arguments_of(step) if step.model_fields[field].is_required()]
            optional = [f"`{field}`" for field in arguments_of(step) if not step.model_fields[field].is_required()]
            rows.append(
                (f"`{name}`", step.effect, inspect.getdoc(step) or "", ", ".join(required), ", ".join(optional))
            )
    return table(["Step", "Effect", "What it does", "Required arguments", "Optional arguments"], rows)


TABLES: dict[str, Callable[[], str]] = {
    "commands": commands,
    "kinds": kinds,
    "repair steps": lambda: steps(repairs=True),
    "feature steps": lambda: steps(repairs=False),
}


def regenerated(text: str) -> str:
    """Return a page's text with each marked region written afresh."""
    return REGION.sub(lambda region: f"{region[1]}\n{TABLES[region['name']]()}\n\n{region[3]}", text)


def write_pages() -> None:
    for page in sorted(DOCS.glob("*.md")):
        text = page.read_text(encoding="utf-8")
        if (fresh := regenerated(text)) != text:
            page.write_text(fresh, encoding="utf-8", newline="\n")
            print(f"Wrote docs/{page.name}")


if __name__ == "__main__":
    write_pages()
