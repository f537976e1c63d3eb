"""Folders of files, and the analyst at work on them without Prefect."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb

from datavet.agents.llm.costs import Meter
from datavet.agents.runner import Supervision
from datavet.answering.agents.analyst import analyse
from datavet.answering.agents.team import load_team
from datavet.answering.context.opening import open_catalog, open_sources
from datavet.answering.context.sources import gather
from datavet.answering.effects import repair_effects
from datavet.answering.masks.view import plain_view
from datavet.settings import settings
from datavet.text.translation import language
from tests.support.scripted import call

TOTAL = call("answer", sql="SELECT sum(amount) AS total FROM sales")
SHOP = {
    "csv/sales.csv": "id,shop_id,amount\n1,1,10\n2,1,20\n3,2,30\n4,3,5\n",
    "json/shops.json": json.dumps(
        {"table": "shops", "records": [{"id": at, "town": town} for at, town in enumerate(["Ely", "Rye", "Wem"], 1)]}
    ),
    "db/staff.db": "CREATE TABLE staff (shop_id INT, role TEXT, photo BLOB);"
    "INSERT INTO staff VALUES (1, 'till', x'00ff'), (1, 'stock', NULL), (2, 'till', NULL);",
}


def folder_of(files, root="context"):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".db" and isinstance(content, str):
            with closing(sqlite3.connect(path)) as db:
                db.executescript(content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def mapped(files):
    return open_catalog(gather([folder_of(files)]))


_catalogs = {}


def _catalog_of(sources):
    """As in the flows, the same files are mapped once. A test that changes how they are mapped uses `mapped`."""
    key = sources.key, language(), settings().model_dump_json()
    if key not in _catalogs:
        _catalogs[key] = open_catalog(sources)
    return _catalogs[key]


def asked(files=SHOP, question="How much?", model="scripted", unmask=(), meter=None):
    sources = gather([folder_of(files) if files else Path("context")])
    team = load_team(model, Meter(), unmask=unmask)
    return analyse(question, sources, _catalog_of(sources), team, Supervision(meter or Meter()))


def rows_of(context, sql):
    with duckdb.connect(context.catalog.path, read_only=True) as db:
        return db.sql(sql).fetchall()


def observations(answered):
    return [call.observation for turn in answered.transcript.turns for call in turn.calls]


def pdf_with(*pages):
    """Text in a font that every reader has, which takes Chinese too. A tab starts the next column."""
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>>>]>>"
    )
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for at, text in enumerate(pages):
        drawn = " ".join(
            f"BT /F 9 Tf {20 + 190 * column} {700 - 14 * row} Td <{cell.encode('utf-16-be').hex()}> Tj ET"
            for row, line in enumerate(text.split("\n"))
            for column, cell in enumerate(line.split("\t"))
        )
        page = f"/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F {font}>>>>/Contents {4 + 2 * at} 0 R"
        objects += [f"<</Type/Page{page}>>", f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream"]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


class Opened:
    """Sources and their catalog, on which queries run with no model."""

    def __init__(self, *given, **options):
        self.sources = open_sources(given, **options)
        self.context = open_catalog(self.sources)
        self.view, self.agent = plain_view(self.sources, self.context), load_team("ollama:none", Meter()).analyst
        self.repairs = {
            (table.name, repair.wide_key): repair.taken for table in self.context.tables for repair in table.repairs
        }

    def rows(self, sql):
        with self.view.workspace(self.agent) as workspace:
            return workspace.query(sql, 10_000).rows

    def effects(self, sql):
        def compute(workspace):
            return workspace.query(sql, 10_000)

        with self.view.workspace(self.agent) as workspace:
            return repair_effects(self.view, self.agent, sql, compute(workspace), compute)

    def asked(self, question="How much?", unmask=()):
        team = load_team("scripted", Meter(), unmask=unmask)
        return analyse(question, self.sources, self.context, team, Supervision(Meter()))
