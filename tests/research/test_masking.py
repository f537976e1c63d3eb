import duckdb

from datavet.research.agents.tool_context import ResearchToolContext
from tests.support.research import Studied, garden


def test_agents_get_free_text_with_only_the_shape_of_personal_data(tmp_path):
    table = garden(60).assign(note=["fine", "ring (555) 010-4002", "paid by 4111111111111111"] * 20)
    study = Studied(table, {"outcome": "height", "exposure": "water"}).study
    with duckdb.connect(ResearchToolContext(study).write_catalog(tmp_path)) as catalog:
        notes = {note for (note,) in catalog.execute("SELECT note FROM data").fetchall()}
    assert notes == {"fine", "ring (999) 999-9999", "paid by 9999999999999999"}
