from dataclasses import replace

import duckdb
import pytest

from datavet.agents.tools.base import tool
from datavet.errors import Refusal
from datavet.meaning.personal import masked_within
from datavet.research.agents.tool_context import ResearchToolContext
from tests.support.research import Studied, garden


def test_agents_get_free_text_with_only_the_shape_of_personal_data(tmp_path):
    table = garden(60).assign(note=["fine", "ring (555) 010-4002", "paid by 4111111111111111"] * 20)
    study = Studied(table, {"outcome": "height", "exposure": "water"}).study
    with duckdb.connect(ResearchToolContext(study).write_catalog(tmp_path)) as catalog:
        notes = {note for (note,) in catalog.execute("SELECT note FROM data").fetchall()}
    assert notes == {"fine", "ring (999) 999-9999", "paid by 9999999999999999"}


def test_a_tools_mask_covers_its_result_and_its_refusal():
    @tool()
    def label(is_known: bool) -> str:
        if not is_known:
            raise Refusal("Did you mean 'ring (555) 010-4002'?")
        return "ring (555) 010-4002"

    masked = replace(label, mask=masked_within)
    assert masked({"is_known": True}) == "ring (999) 999-9999"
    with pytest.raises(Refusal, match="999-9999"):
        masked({"is_known": False})
