"""Render a job's template, as a self-contained HTML page or as Markdown."""

from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from datavet.reports.markdown import escaped
from datavet.text.formatting import counted, listed, numeral, percent, shown
from datavet.text.front_ends import front_end
from datavet.text.translation import Language, _, language
from datavet.version import __version__

FRAME_STYLE = "width: 100%; height: 720px; border: 0; resize: vertical; overflow: auto"


def render_page(template: Path, **values: Any) -> str:
    """Return the template as HTML, with every value escaped."""
    return _render(template, True, values)


def render_markdown(template: Path, **values: Any) -> str:
    """Return the template as Markdown. Nothing is escaped unless the template passes it through the filter `md`."""
    return _render(template, False, values)


def compile_ahead(folder: Path, *names: str) -> None:
    """Compile these templates of a page, which takes longer than rendering them."""
    for name in names:
        _environment(folder, True, language(), front_end().has_buttons).get_template(name)


def for_a_frame(page: str) -> str:
    """Return the page for an iframe's `srcdoc`, where a link to a section would load the page around the frame."""
    return page.replace("<head>", '<head><base href="about:srcdoc">', 1)


def in_a_frame(page: str) -> str:
    """Return the page for a notebook, in a frame of its own, so that its styles and the notebook's stay apart."""
    return f'<iframe title="datavet" sandbox style="{FRAME_STYLE}" srcdoc="{escape(for_a_frame(page))}"></iframe>'


def _as_markup(message: str, /, **values: object) -> Markup:
    """Return a translated message as HTML. The message is trusted, like its template, and the values are escaped."""
    return Markup(_(message)).format(**values)


def _render(template: Path, is_html: bool, values: dict[str, Any]) -> str:
    environment = _environment(template.parent, is_html, language(), front_end().has_buttons)
    return environment.get_template(template.name).render(version=__version__, **values)


@lru_cache(maxsize=16)
def _environment(folder: Path, is_html: bool, chosen: Language, has_buttons: bool) -> Environment:
    """It keeps its compiled templates. Compiling works out their constant parts, in this language."""
    environment = Environment(
        loader=FileSystemLoader([folder, Path(__file__).with_name("templates")]),
        autoescape=is_html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "listed": listed,
        "md": escaped,
        "percent": percent,
        "shown": shown,
        "numeral": numeral,
    }
    environment.globals |= {"_": _as_markup if is_html else _, "language": chosen, "has_buttons": has_buttons}
    return environment
