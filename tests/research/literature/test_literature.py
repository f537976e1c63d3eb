import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from datavet.db.database import database
from datavet.errors import Refusal
from datavet.research.literature import pages, services
from datavet.research.literature.queries import check_query, related_works
from datavet.research.literature.works import plain_text
from datavet.tables.stored import store_query
from tests.support.research import garden, result_of

OPENALEX = {
    "title": "On beds",
    "doi": "https://doi.org/10.5555/a",
    "publication_year": 2001,
    "is_retracted": True,
    "authorships": [{"author": {"display_name": "Garden Society"}}],
    "abstract_inverted_index": {"help": [1], "Beds": [0]},
}
CROSSREF = {
    "DOI": "10.5555/a",
    "title": ["On beds"],
    "issued": {"date-parts": [[2001, 5]]},
    "author": [{"name": "Garden Society"}],
    "abstract": "<jats:p>Beds help</jats:p>",
    "updated-by": [{"type": "retraction"}],
}
REPLIES = {
    "/openalex/works": json.dumps({"results": [OPENALEX, {"title": None}]}),
    "/crossref/works": json.dumps({"message": {"items": [CROSSREF]}}),
    "/crossref/works/10.5555%2Fa": json.dumps({"message": CROSSREF}),
    "/arxiv/api/query": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>http://arxiv.org/abs/1</id>'
    "<title>On\n beds</title><published>2001-05-01T00:00:00Z</published><summary>Beds help</summary></entry></feed>",
    "/wikipedia/w/rest.php/v1/search/page": json.dumps(
        {"pages": [{"key": "On_beds", "title": "On beds", "excerpt": "<span>Beds</span> help"}]}
    ),
}
ADDRESSES = {
    "public.example": ["93.184.216.34"],
    "inner.example": ["10.0.0.5"],
    "both.example": ["93.184.216.34", "::1"],
}


@pytest.fixture
def stand_ins(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(parse_qs(urlsplit(self.path).query))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(REPLIES[urlsplit(self.path).path].encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.pauses = [], 200, []
        monkeypatch.setattr(services.time, "sleep", server.pauses.append)
        for name in services.SERVICES:
            monkeypatch.setenv(f"DATAVET_{name.upper()}_URL", f"http://127.0.0.1:{server.server_port}/{name}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("source", "query", "retracted"),
    [
        ("openalex", "beds", True),
        ("crossref", "beds", True),
        ("crossref", "10.5555/a", True),
        ("arxiv", "beds", False),
        ("wikipedia", "beds", False),
    ],
)
def test_each_services_reply_is_read(stand_ins, source, query, retracted):
    [work] = services.search(source, query)
    assert (work.title, work.abstract, work.retracted) == ("On beds", "Beds help", retracted)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("p < 0.05 and n > 3", "p < 0.05 and n > 3"),
        ("<p>Beds</p><p>help &amp; hinder</p>", "Beds help & hinder"),
        ("<nav>Home<nav>Up</nav>About</nav><style>a {}</style><script>1 < 2</script><!-- a > b -->Beds", "Beds"),
        ("Returns to R&D", "Returns to R&D"),
        (None, ""),
    ],
)
def test_html_becomes_its_text(markup, text):
    assert plain_text(markup) == text


def test_inequalities_in_an_arxiv_abstract_are_no_tags(stand_ins, monkeypatch):
    feed = REPLIES["/arxiv/api/query"].replace("Beds help", "For n&lt;k and k&gt;2")
    monkeypatch.setitem(REPLIES, "/arxiv/api/query", feed)
    assert services.search("arxiv", "beds")[0].abstract == "For n<k and k>2"


def test_requests_keep_their_distance(stand_ins):
    services.search("arxiv", "one")
    services.search("arxiv", "two")
    assert stand_ins.pauses[-1] > 1


def test_rules_search_by_names_and_go_on_when_nothing_answers(stand_ins):
    results = [result_of(garden(), "height", "bed")]
    assert [each.title for each in related_works(results)] == ["On beds"]
    assert stand_ins.asked[0]["search"] == ["bed height"]
    stand_ins.status = 503
    assert related_works(results) is None


@pytest.mark.parametrize(
    ("query", "refused"), [("St Mary's outcomes", True), ("income 4711", True), ("ward income and health", False)]
)
def test_queries_hold_no_cell(query, refused):
    with database() as db:
        file = store_query(db, "FROM (VALUES ('St Mary''s', 4711.0), ('ward', 2.5)) t(ward, income)")
    if refused:
        with pytest.raises(Refusal, match="no value of the table"):
            check_query(query, file)
    else:
        assert check_query(query, file) is None


def fetched(url, redirect=None):
    """Through a fake transport and a fake resolver: nothing is sent."""
    sent = []

    def respond(request):
        sent.append((request.url.host, request.headers["host"]))
        if redirect and len(sent) == 1:
            return httpx.Response(302, headers={"location": redirect})
        return httpx.Response(200, html="<script>x</script><p>Beds &amp; water</p>")

    try:
        return pages.fetch(url, httpx.MockTransport(respond), lambda host: ADDRESSES.get(host, [host])), sent
    except Refusal:
        return None, sent


def test_a_page_is_fetched_from_the_address_that_was_checked():
    assert fetched("https://public.example/a", "/b") == ("Beds & water", [("93.184.216.34", "public.example")] * 2)


@pytest.mark.parametrize(
    "url",
    ["http://inner.example/", "http://both.example/", "http://192.168.1.1/", "http://[::ffff:10.0.0.1]/", "file:///a"],
)
def test_private_addresses_are_refused_also_after_a_redirect(url):
    assert fetched(url) == (None, [])
    assert fetched("https://public.example/", url) == (None, [("93.184.216.34", "public.example")])


@pytest.mark.parametrize(
    ("contact", "said"),
    [
        ("me@a.example", "mailto:me@a.example"),
        ("https://a.example/é", "https://a.example/%C3%A9"),
        ("", "a research tool"),
    ],
)
def test_the_user_agent_has_the_users_contact(monkeypatch, contact, said):
    monkeypatch.setenv("DATAVET_CONTACT", contact)
    assert f" ({said}) httpx/" in services.user_agent()
