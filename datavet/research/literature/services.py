"""OpenAlex, Crossref, arXiv, Wikipedia and web search, each within its rate limit."""

import html
import re
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

import httpx
from bs4 import ParserRejectedMarkup
from filelock import FileLock

from datavet.agents.llm.secrets import variable
from datavet.errors import Refusal
from datavet.research.literature.works import Work, work_if_citable
from datavet.settings import private_folder
from datavet.version import __version__

MOST_WORKS = 5
ATOM = {"": "http://www.w3.org/2005/Atom"}
RETRACTIONS = ("retraction", "partial_retraction", "withdrawal", "removal")


class Service(NamedTuple):
    url: str
    seconds_between: float


SERVICES = {
    "openalex": Service("https://api.openalex.org", 1),
    "crossref": Service("https://api.crossref.org", 1),
    "arxiv": Service("https://export.arxiv.org", 3),
    "wikipedia": Service("https://en.wikipedia.org", 1),
}


def user_agent() -> str:
    """Return the header in the form that Wikimedia asks for: the client, the user's contact, and the library."""
    contact = quote((variable("DATAVET_CONTACT") or "").strip(), safe="@:/+~?=&#%")
    about = f"mailto:{contact}" if _is_an_e_mail_address(contact) else contact or "a research tool"
    return f"datavet/{__version__} ({about}) httpx/{httpx.__version__}"


def _is_an_e_mail_address(contact: str) -> bool:
    return "@" in contact and ":" not in contact


def _get(name: str, path: str, **parameters: Any) -> httpx.Response:
    """Return the service's response. A lock keeps all of the user's runs together within its rate limit."""
    last = private_folder("locks") / f"{name}.last"
    url = (variable(f"DATAVET_{name.upper()}_URL") or SERVICES[name].url).rstrip("/") + path
    with FileLock(last.with_suffix(".lock")):
        since = time.time() - last.stat().st_mtime if last.exists() else float("inf")
        time.sleep(max(0, SERVICES[name].seconds_between - abs(since)))
        try:
            given = {key: value for key, value in parameters.items() if value}
            response = httpx.get(url, params=given, headers={"User-Agent": user_agent()}, timeout=20)
        finally:
            last.touch()
    return response.raise_for_status()


def _openalex(query: str) -> list[Work]:
    def abstract(index: dict[str, list[int]]) -> str:
        return " ".join(word for _, word in sorted((at, word) for word, places in index.items() for at in places))

    # OpenAlex refuses wildcards in a search, and a question mark is one.
    query = " ".join(re.sub("[?*]", " ", query).split())
    found = _get("openalex", "/works", search=query, per_page=MOST_WORKS, api_key=variable("OPENALEX_API_KEY"))
    return [
        made
        for record in found.json()["results"]
        for made in work_if_citable(
            record.get("title"),
            record.get("doi") or record.get("id"),
            abstract(record.get("abstract_inverted_index") or {}),
            ((one.get("author") or {}).get("display_name") for one in record.get("authorships") or ()),
            record.get("publication_year"),
            bool(record.get("is_retracted")),
        )
    ]


def _crossref(query: str) -> list[Work]:
    if doi := re.fullmatch(r"(?:https?://doi\.org/|doi:)?(10\.[0-9]{4,9}/\S+)", query):
        items = [_get("crossref", f"/works/{quote(doi[1], safe='')}").json()["message"]]
    else:
        contact = variable("DATAVET_CONTACT") or ""
        asked = {"query.bibliographic": query, "rows": MOST_WORKS, "mailto": _is_an_e_mail_address(contact) and contact}
        items = _get("crossref", "/works", **asked).json()["message"]["items"]
    return [
        made
        for record in items
        for made in work_if_citable(
            next(iter(record.get("title") or ()), None),
            f"https://doi.org/{record['DOI']}",
            record.get("abstract"),
            (" ".join(filter(None, map(one.get, ("given", "family", "name")))) for one in record.get("author") or ()),
            next(iter(record.get("issued", {}).get("date-parts", [[]])[0]), None),
            any(update.get("type") in RETRACTIONS for update in record.get("updated-by") or ()),
        )
    ]


def _arxiv(query: str) -> list[Work]:
    """Return arXiv's works. Its texts are not HTML, so they are escaped: `n<k and k>2` would be read as a tag."""
    terms = " AND ".join(f"all:{word}" for word in re.findall(r"\w+", query))
    feed = ElementTree.fromstring(_get("arxiv", "/api/query", search_query=terms, max_results=MOST_WORKS).content)
    return [
        made
        for entry in feed.findall("entry", ATOM)
        if (published := entry.findtext("published", namespaces=ATOM))
        for made in work_if_citable(
            html.escape(entry.findtext("title", "", ATOM)),
            entry.findtext("id", namespaces=ATOM),
            html.escape(entry.findtext("summary", "", ATOM)),
            (name.text for name in entry.findall("author/name", ATOM)),
            int(published[:4]),
            bool(re.search("(?i)(?:paper|article|submission) (?:has been|is) withdrawn", "".join(entry.itertext()))),
        )
    ]


def _wikipedia(query: str) -> list[Work]:
    pages = _get("wikipedia", "/w/rest.php/v1/search/page", q=query, limit=MOST_WORKS).json()["pages"]
    home = SERVICES["wikipedia"].url
    return [
        made
        for page in pages
        for made in work_if_citable(
            page["title"], f"{home}/wiki/{quote(page['key'])}", page.get("excerpt"), ["Wikipedia"]
        )
    ]


def _web(query: str) -> list[Work]:
    try:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException
    except ImportError:
        raise Refusal("Web search is not installed. It is in datavet's `web` extra.") from None
    try:
        found = DDGS(timeout=20).text(query, max_results=MOST_WORKS)
    except DDGSException:
        raise Refusal("The web search did not answer.") from None
    return [
        made
        for record in found
        for made in work_if_citable(record.get("title"), record.get("href"), record.get("body"))
    ]


SEARCHES: dict[str, Callable[[str], list[Work]]] = {
    "openalex": _openalex,
    "crossref": _crossref,
    "arxiv": _arxiv,
    "wikipedia": _wikipedia,
    "web": _web,
}


def search(source: str, query: str) -> list[Work]:
    """Return the works that `source` finds. A failure raises `Refusal` without the URL, which may hold a key."""
    try:
        return SEARCHES[source](query.strip())
    except Refusal:
        raise
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        is_anonymous = source == "wikipedia" and status in (403, 429) and not variable("DATAVET_CONTACT")
        hint = " It wants a contact, which the user can give in DATAVET_CONTACT." if is_anonymous else ""
        raise Refusal(f"{source} answered {status}.{hint} Try another source.") from None
    except httpx.HTTPError:
        raise Refusal(f"{source} cannot be reached.") from None
    except (AttributeError, ElementTree.ParseError, LookupError, ParserRejectedMarkup, TypeError, ValueError):
        raise Refusal(f"{source} sent a reply that could not be read.") from None
