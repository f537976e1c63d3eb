import base64
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

from datavet.answering.answer import Answer
from datavet.reports.charts import Bar, Chart
from datavet.reports.picture import picture
from datavet.storage.blobs import store_text
from datavet.storage.files import write_json
from datavet.storage.local_server import Server, state_file
from tasks import artifacts
from tests.support.tables import Run, plain_table

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def shown(monkeypatch):
    """Each artifact's text by its key. Nothing is sent."""
    texts = {}

    def keep(content, key, _):
        start, _, encoded = content.partition(";base64,")
        texts[key] = base64.b64decode(encoded).decode() if start == "data:image/svg+xml" else content

    monkeypatch.setattr(artifacts, "create_markdown_artifact", keep)
    monkeypatch.setattr(artifacts, "create_image_artifact", keep)
    return texts


@pytest.mark.parametrize(
    ("host", "consent", "has_values"),
    [
        ("127.0.0.1:4242", "false", True),
        ("127.0.0.1:4200", "false", False),
        ("team.invalid:4242", "false", False),
        ("team.invalid", "true", True),
    ],
)
def test_only_the_server_that_datavet_started_gets_cell_values_unasked(shown, monkeypatch, host, consent, has_values):
    monkeypatch.setenv("DATAVET_HOME", str(Path("home").absolute()))
    this = psutil.Process()
    server = Server(pid=this.pid, started=this.create_time(), port=4242, prefect="3", password_hash="some")
    write_json(state_file(), server.model_dump())
    monkeypatch.setenv("DATAVET_SHARE_VALUES_WITH_PREFECT", consent)
    run = Run(plain_table(town=["Uberaba", "UBERABA", "Uberaba", "Olinda"], age=[*range(20, 60), -999]))
    with temporary_settings({PREFECT_API_URL: f"http://{host}/api"}):
        artifacts.show_readiness(run.report, run.prepared)
        answer = Answer(columns=["town"], rows=[["UBERABA"]], source="sql", code="SELECT 'UBERABA'")
        artifacts.show_answer(answer, store_text(".svg", "<svg>UBERABA</svg>"))
    with_values = {"readiness-findings", "readiness-charts", "readiness-recipe", "ask-answer", "ask-chart"}
    quoting = {key for key, text in shown.items() if "UBERABA" in text or "-999" in text}
    assert quoting == (with_values if has_values else set())
    assert "Inconsistent labels" in shown["readiness-findings"]
    assert "Prepared features" in shown["readiness-score"]


def test_a_picture_s_letters_can_be_read_at_the_width_that_prefect_gives_it():
    drawn = ElementTree.fromstring(picture([("Score", [Chart("AUC", [Bar("Guessing", 0.5, "0.50")])])]))
    sizes = [float(part.get("font-size")) for part in drawn.iter() if part.get("font-size")]
    assert min(sizes) * 584 / float(drawn.get("width")) >= 12
    assert drawn.find(f"{SVG}rect").attrib == {"width": "100%", "height": "100%", "fill": "#fff"}, "for the dark theme"


def test_a_picture_draws_bars_to_scale_and_keeps_labels_as_text():
    label = "<script>&\x00\x1b"
    bars = [Bar(label, 40, "40"), Bar("b", 10, "10", "bad")]
    drawn = ElementTree.fromstring(picture([(label, [Chart("lying", bars), Chart("upright", bars, upright=True)])]))
    lying, upright = ([bar.attrib for bar in chart.iter(f"{SVG}rect")] for chart in drawn.iter(f"{SVG}g"))
    assert float(lying[0]["width"]) == pytest.approx(4 * float(lying[1]["width"]), abs=0.3)
    assert float(upright[0]["height"]) == pytest.approx(4 * float(upright[1]["height"]), abs=0.3)
    assert [text.text for text in drawn.iter(f"{SVG}text")].count("<script>&\ufffd\ufffd") == 2
