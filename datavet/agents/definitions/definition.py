"""An agent as its files define it."""

from difflib import get_close_matches
from pathlib import Path

from pydantic import ConfigDict, PositiveInt

from datavet.configuration import config_file, folder_names, read_markdown, read_yaml, validated
from datavet.errors import InputError, suggestion
from datavet.records import Record
from datavet.settings import bundled
from datavet.text.translation import _

SHARED_RULES = "_shared/rules.md"
PREAMBLE = "_shared/preamble.md"


class FrontMatter(Record):
    model_config = ConfigDict(extra="ignore")

    name: str
    description: str
    model: str | None = None
    max_iterations: PositiveInt = 15
    use_complete_prompt: bool = False


class Grants(Record):
    """An agent's `config.yaml`: what it may use."""

    tools: tuple[str, ...] = ()
    on_demand: tuple[str, ...] = ()
    """Further tools, whose schemas are sent only once the agent asks for them."""
    skills: tuple[str, ...] = ()
    mcp_servers: tuple[str, ...] = ()
    rules: str | tuple[str, ...] = ()


class Definition(Record):
    name: str
    prompt: str
    """The preamble, the agent's own text and its rules."""
    grants: Grants
    is_bundled: bool = True
    """The user has neither changed its own text nor given it rules of its own."""


def agent_names() -> list[str]:
    """Return the names of all defined agents. Raises if a folder has a `config.yaml` but no `AGENT.md`."""
    names = folder_names("agents", "AGENT.md")
    for stray in set(folder_names("agents", "config.yaml")) - set(names):
        raise InputError(
            _(
                "config/agents/{name} has no AGENT.md, and overlays no agent. {hint}",
                name=stray,
                hint=suggestion(stray, names),
            )
        )
    return names


def _agent_file(name: str) -> Path:
    if not (path := config_file(f"agents/{name}/AGENT.md")):
        raise InputError(
            _(
                "There is no agent {name} in config/agents. {hint}",
                name=repr(name),
                hint=suggestion(name, agent_names()),
            )
        )
    return path


def front_matter(name: str) -> FrontMatter:
    """Return the front matter of an agent's `AGENT.md`. An unknown key is refused only if it looks like a typo."""
    path = _agent_file(name)
    content = read_markdown(path)[0]
    for key in content.keys() - FrontMatter.model_fields.keys():
        if meant := get_close_matches(str(key), FrontMatter.model_fields, cutoff=0.8):
            raise InputError(
                _("{path}: there is no key {key}. Did you mean {near}?", path=path, key=repr(key), near=repr(meant[0]))
            )
    return validated(FrontMatter, content, _("{path}, in its front matter", path=path))


def grants_of(name: str) -> tuple[Grants, Path]:
    """Return an agent's grants, and the path of the file that they came from."""
    content, path = read_yaml(f"agents/{name}/config.yaml")
    return validated(Grants, content, path), path


def load_definition(name: str) -> Definition:
    """Return an agent's definition, with its prompt put together from its files."""
    grants, grants_file = grants_of(name)
    path = _agent_file(name)
    if not (body := read_markdown(path)[1]):
        raise InputError(_("{path} has no prompt below its front matter.", path=path))
    own_rules = [grants.rules] if isinstance(grants.rules, str) else grants.rules
    preamble = [] if front_matter(name).use_complete_prompt else [_shared_text(PREAMBLE, grants_file)]
    rules = [_shared_text(rule_file, grants_file) for rule_file in dict.fromkeys([SHARED_RULES, *own_rules])]
    original = bundled("config") / "agents" / name / "AGENT.md"
    is_bundled = original.is_file() and read_markdown(original)[1] == body and not own_rules
    prompt = "\n\n".join(filter(None, [*preamble, body, *rules]))
    return Definition(name=name, prompt=prompt, grants=grants, is_bundled=is_bundled)


def _shared_text(relative: str, named_in: Path) -> str:
    """Return the text of a preamble or rules file. `named_in` is the file to name in an error."""
    if not (path := config_file(f"agents/{relative}")):
        raise InputError(
            _("{path}: there is no rules file {name} under config/agents.", path=named_in, name=repr(relative))
        )
    return read_markdown(path)[1]
