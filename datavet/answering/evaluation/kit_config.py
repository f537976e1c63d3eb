"""The DataAgent-Bench starter kit's config file, and its competition's variables."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt, SecretStr

from datavet.agents.llm.secrets import variable
from datavet.configuration import parse_yaml, read_text, validated
from datavet.errors import InputError
from datavet.settings import PACKAGE, bundled


class Section(BaseModel):
    """A section of the config. Unknown keys are ignored, as forks of the kit add their own."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class Dataset(Section):
    root_path: Path = Path("data/public/input")


class AgentSettings(Section):
    model: str | None = None
    api_base: str | None = None
    api_key: SecretStr | None = None
    max_steps: PositiveInt = 16
    temperature: NonNegativeFloat = 0


class RunSettings(Section):
    output_dir: Path = Path("artifacts/runs")
    run_id: str | None = Field(default=None, pattern=r"^[^/\\]*$")
    max_workers: PositiveInt = 4
    task_timeout_seconds: float = 600


class KitConfig(BaseModel):
    dataset: Dataset
    agent: AgentSettings
    run: RunSettings


def read_kit_config(path: Path | None) -> KitConfig:
    """Return the config, with its paths resolved and the `MODEL_` variables applied. Without a file, the defaults."""
    content = parse_yaml(read_text(path), path) if path else {}
    dataset = validated(Dataset, content.get("dataset"), f"{path}, under dataset")
    agent = validated(AgentSettings, content.get("agent"), f"{path}, under agent")
    run = validated(RunSettings, content.get("run"), f"{path}, under run")
    if run.run_id is not None and run.run_id.strip() in (".", ".."):
        raise InputError(f"{path}: run_id must be one folder's name.")
    root = _project_root(dataset.root_path)
    dataset.root_path, run.output_dir = root / dataset.root_path.expanduser(), root / run.output_dir.expanduser()
    agent.model = variable("MODEL_NAME") or agent.model
    if key := variable("MODEL_API_KEY"):
        agent.api_key = SecretStr(key)
    if url := variable("MODEL_API_URL"):
        url = url.rstrip("/").removesuffix("/chat/completions")
        agent.api_base = url if re.search(r"/v[0-9]", urlsplit(url).path) else f"{url}/v1"
    return KitConfig(dataset=dataset, agent=agent, run=run)


def _project_root(dataset: Path) -> Path:
    """Return the folder where relative paths start.

    That is the checkout, as in the kit. It is the working folder if that holds the dataset, or if datavet is installed.
    """
    is_checkout = bundled("") == PACKAGE.parent
    is_here = not dataset.is_absolute() and dataset.is_dir()
    return PACKAGE.parent if is_checkout and not is_here else Path.cwd()
