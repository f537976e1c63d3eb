"""The agents' tools for searching the literature and fetching pages."""

from typing import Literal

from datavet.agents.tools.base import tool
from datavet.errors import Refusal
from datavet.research.agents.tool_context import ResearchToolContext
from datavet.research.literature import pages, services
from datavet.research.literature.queries import check_query
from datavet.research.literature.works import Work, as_lines, from_lines

PAGE_CHARS = 8_000


def _search(context: ResearchToolContext, source: str, query: str) -> str:
    check_query(query, context.study.sealed.exploration)
    return as_lines(services.search(source, query))


@tool("external")
def search_literature(
    context: ResearchToolContext, query: str, source: Literal["openalex", "crossref", "arxiv"] = "openalex"
) -> str:
    """Scholarly works for a few general words. Crossref also takes a DOI."""
    return _search(context, source, query)


@tool("external")
def search_wikipedia(context: ResearchToolContext, query: str) -> str:
    """Wikipedia articles, for background."""
    return _search(context, "wikipedia", query)


@tool("external")
def search_web(context: ResearchToolContext, query: str) -> str:
    """Web pages."""
    return _search(context, "web", query)


@tool("external")
def fetch_page(context: ResearchToolContext, url: str) -> str:
    """The start of the text of a page that a search returned."""
    if url not in (work.url for work in (*(retrieved_works(context) or ()), *(context.state.works or ()))):
        raise Refusal("Only an address that a search returned can be fetched.")
    return pages.fetch(url)[:PAGE_CHARS]


TOOLS = (search_literature, search_wikipedia, search_web, fetch_page)


def retrieved_works(context: ResearchToolContext) -> tuple[Work, ...] | None:
    """Return the works that this agent's searches found, or None if no search succeeded.

    They are read from the transcript, so that an agent that is resumed keeps them.
    """
    searches = list(context.calls(search_literature.name, search_wikipedia.name, search_web.name))
    return tuple(work for call in searches for work in from_lines(call.observation or "")) if searches else None
