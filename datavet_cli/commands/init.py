"""`datavet init` and `datavet agents`."""

import shutil
from pathlib import Path

from datavet_cli.console.terminal import inert, results, say
from datavet_cli.options import Model, Verbose

COPIED = ("config", "data/samples", "data/public", "deployments/prefect.yaml", ".env.example")


def init(verbose: Verbose = False) -> None:
    """Copy the default config and the samples into this folder. Existing files are kept."""
    from datavet.settings import bundled
    from datavet.storage.files import replacing
    from datavet.text.formatting import counted

    files = [path for part in COPIED for path in (bundled(part), *sorted(bundled(part).rglob("*"))) if path.is_file()]
    wanted = {path.relative_to(bundled("")): path for path in files if "__pycache__" not in path.parts}
    new = {target: source for target, source in wanted.items() if not Path(target).exists()}
    for target, source in new.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            shutil.copyfile(source, draft)
    kept = f" Kept {counted(len(wanted) - len(new), 'file')} that you had." if len(new) < len(wanted) else ""
    results.print(f"Copied {counted(len(new), 'file')} to config/, data/, deployments/ and .env.example.{kept}")


def agents(model: Model = None, verbose: Verbose = False) -> None:
    """List each agent's model, tools, skills and prompt size, and check their files."""
    from datavet.agents.definitions.definition import agent_names, front_matter
    from datavet.agents.definitions.loading import equip, system_prompt
    from datavet.agents.llm.models import choose_model
    from datavet.agents.messages import tokens_in, tool_schemas
    from datavet.agents.tools.on_demand import offered, with_loader
    from datavet.sandbox.limits import tool_limits
    from datavet_cli.commands.job_tools import JOB_TOOLS

    tool_limits()
    loaded = {name: (equip(name, JOB_TOOLS.get(name, ())), choose_model(name, model)) for name in agent_names()}
    for name, (equipment, choice) in loaded.items():
        prompt = tokens_in(system_prompt(equipment.definition, equipment.skills))
        schemas = tokens_in(tool_schemas(offered(with_loader(equipment.tools))))
        facts = {
            "model": f"{choice.name} ({choice.provider}, {choice.host}), {choice.max_steps} steps" if choice else None,
            "tools": ", ".join(tool.name + (" (on demand)" if tool.on_demand else "") for tool in equipment.tools),
            "skills": ", ".join(skill.name for skill in equipment.skills),
            "MCP": ", ".join(equipment.servers),
            "prompt": f"about {prompt:,} tokens, and {schemas:,} for its tools",
        }
        unused = "" if name in JOB_TOOLS else " (No flow uses it.)"
        results.print(inert(name, "bold"), inert(f" {' '.join(front_matter(name).description.split())}{unused}"))
        for label, value in facts.items():
            results.print(inert(f"  {label:<7} {value or 'none'}"))
        results.print()
        for warning in equipment.warnings:
            say(f"Warning: {warning}", "yellow")
