"""The manual against the product."""

import re

import pytest
from typer.main import get_command

from datavet_cli import dabench, main
from tests.support.tables import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands(group, path):
    for name, command in group.commands.items():
        yield from commands(command, f"{path}{name} ") if hasattr(command, "commands") else [(f"{path}{name}", command)]


COMMANDS = dict([*commands(get_command(main.app), "datavet "), *commands(get_command(dabench.app), "")])


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_option_is_documented(name):
    options = [param.opts[0] for param in COMMANDS[name].params if param.opts[0].startswith("--")]
    assert [each for each in (name, *options) if not re.search(rf"{each}(?![\w-])", MANUAL)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
