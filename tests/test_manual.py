"""The manual against the product."""

import re
import shlex
from pathlib import Path

import pytest

from docs import generate
from tests.support.commands import datavet
from tests.support.tables import ROOT

GUIDES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*GUIDES, ROOT / "CONTRIBUTING.md"]
LINKING = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "deployments/README.md", ROOT / "data/samples/README.md"]
COMMANDS = generate.all_commands()
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def options_of(name):
    return {option for param in COMMANDS[name].params for option in param.opts if option.startswith("--")}


def is_group(name):
    return hasattr(COMMANDS[name], "commands")


def shell_lines(block):
    return block.replace("\\\n", " ").splitlines()


def snippets(text):
    """Return each line of shell, and each span of code in the prose."""
    lines = [line for language, block in FENCED.findall(text) if language == "sh" for line in shell_lines(block)]
    return lines + re.findall(r"`([^`\n]+)`", FENCED.sub("", text))


def mistakes_in(snippet):
    """Return what is wrong with a command as shown. The prose may leave out the program: `research --search`."""
    words = re.sub(r'"[^"]*"', "TEXT", snippet.partition(" #")[0]).split()
    words = next((words[at:] for at, word in enumerate(words) if word in ("datavet", "dabench")), words)
    for program in ("datavet", "dabench"):
        if words and f"{program} {words[0]}" in COMMANDS:
            words = [program, *words]
    if not words or words[0] not in COMMANDS:
        return []
    name, *rest = words
    allowed = {"--help", *options_of(name)}
    while is_group(name) and rest and re.fullmatch(r"[a-z][a-z-]*", rest[0]):
        name = f"{name} {rest.pop(0)}"
        if name not in COMMANDS:
            return [f"There is no command {name}."]
        allowed = {"--help", *options_of(name)}
    return [f"{name} has no {option}." for option in OPTION.findall(" ".join(rest)) if option not in allowed]


@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("*.md")), ids=name_of)
def test_generated_tables_are_current(page):
    assert generate.regenerated(text_of(page)) == text_of(page), f"{page.name} is stale. Run: {generate.COMMAND}"


def test_each_generated_table_stands_in_one_page():
    names = [region["name"] for page in GUIDES for region in generate.REGION.finditer(text_of(page))]
    assert sorted(names) == sorted(generate.TABLES)


def test_generated_cells_are_escaped():
    rows = [("`a|b`", "x | y\n  * <task> `<5`")]
    assert generate.table(["A", "B"], rows).splitlines()[2] == r"| `a\|b` | x \| y \* \<task> `<5` |"


@pytest.mark.parametrize("name", [name for name in COMMANDS if options_of(name) or not is_group(name)])
def test_each_option_is_documented_under_its_own_command(name):
    _, heading, rest = text_of(ROOT / "docs/commands.md").partition(f"\n## `{name}`\n")
    first_cells = re.findall(r"(?m)^\| `([^`]*)`", rest.partition("\n## ")[0])
    assert heading
    assert options_of(name) - set(OPTION.findall(" ".join(first_cells))) == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_are_shown_with_their_own_options(page):
    assert [mistake for snippet in snippets(text_of(page)) for mistake in mistakes_in(snippet)] == []


@pytest.mark.parametrize(
    ("snippet", "mistakes"),
    [
        ("uv run --extra app datavet app --port 1", []),
        ("datavet apply run new.csv --target y", ["datavet apply has no --target."]),
        ("bench score first --repeats 2", ["datavet bench score has no --repeats."]),
        ("run-task ID --resume RUN_ID", ["dabench run-task has no --resume."]),
        ("datavet bench mark first", ["There is no command datavet bench mark."]),
    ],
)
def test_an_option_of_another_command_is_noticed(snippet, mistakes):
    assert mistakes_in(snippet) == mistakes


@pytest.mark.parametrize("page", [page for page in GUIDES if page.name != "measurements.md"], ids=name_of)
def test_options_that_are_named_alone_exist(page):
    """The measurements name the options of their own scripts."""
    named = {found[0] for snippet in snippets(text_of(page)) if (found := OPTION.match(snippet))}
    assert named - {"--help"}.union(*map(options_of, COMMANDS)) == set()


def leads_somewhere(page, file, anchor):
    target = page.parent / file if file else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", text_of(target)))
    return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", LINKING, ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", FENCED.sub("", text_of(page)))
    assert [link for link in links if not leads_somewhere(page, *link)] == []


def test_the_readme_lists_every_page():
    readme = text_of(ROOT / "README.md")
    assert [name_of(page) for page in GUIDES[1:] if f"]({name_of(page)})" not in readme] == []


def output_of(line):
    """Run a line of the tutorial. The server that `datavet stop` would end is shared with other tests."""
    program, *arguments = shlex.split(line, comments=True)
    if program == "cat":
        return text_of(Path(*arguments))
    assert program == "datavet"
    if arguments == ["stop"]:
        return ""
    done = datavet(*arguments)
    assert done.returncode == (1 if line.endswith("# exits 1") else 0), done.stderr
    return done.stdout


def test_the_tutorial_quotes_what_its_commands_print(capsys):
    """A quotation follows its command, may be wrapped anew, and has `…` where it leaves something out."""
    printed, quotations = "", 0
    for language, block in FENCED.findall(text_of(ROOT / "docs/tutorial.md")):
        if language == "sh":
            printed = "".join(map(output_of, shell_lines(block)))
        elif language == "python":
            exec(block, {})
            printed = capsys.readouterr().out
        else:
            quotations += 1
            rest = " ".join(printed.split())
            for part in (" ".join(part.split()) for part in block.split("…")):
                assert part in rest
                rest = rest[rest.index(part) + len(part) :]
    assert quotations >= 5
