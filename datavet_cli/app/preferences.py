"""A visitor's models, limits and keys, and the config that follows from them."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from datavet.agents.llm.models import without_its_model
from datavet.configuration import read_yaml


@dataclass(frozen=True)
class Preferences:
    """What the visitor has set. The keys are never written anywhere."""

    models: Mapping[str, str]
    max_steps: Mapping[str, int]
    max_cost: float | None
    keys: Mapping[str, str]


def write_config(folder: Path, choices: Preferences) -> None:
    """Create `folder` as a copy of the working folder's config, with the visitor's models and step limits."""
    folder.mkdir(parents=True)
    if Path("config").is_dir():
        shutil.copytree("config", folder, dirs_exist_ok=True)
    content, path = read_yaml("agent_models.yaml")
    agents = content["agents"] = content.get("agents") or {}
    for name in {*choices.models, *choices.max_steps}:
        entry = agents[name] = dict(agents.get(name) or {})
        if name in choices.models:
            if (entry.get("model_config") or {}).get("model") not in (None, choices.models[name]):
                entry = agents[name] = without_its_model(entry, path)
            entry["model_config"] = {**(entry.get("model_config") or {}), "model": choices.models[name]}
        if name in choices.max_steps:
            entry["max_iterations"] = choices.max_steps[name]
    (folder / "agent_models.yaml").write_text(yaml.safe_dump(content), encoding="utf-8")
