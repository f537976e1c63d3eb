"""Rendering a job's template inside the shared, self-contained page."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from datavet.reports.markdown import escaped
from datavet.text.formatting import counted, listed, numeral, percent, shown
from datavet.text.translation import _, language
from datavet.version import __version__


def render_page(template: Path, **values: Any) -> str:
    return _render(template, True, values)


def render_markdown(template: Path, **values: Any) -> str:
    """The template passes each text through the filter `md`."""
    return _render(template, False, values)


def _as_markup(message: str, /, **values: object) -> Markup:
    """A message is trusted, as its template is. The values are escaped."""
    return Markup(_(message)).format(**values)


def _render(template: Path, is_html: bool, values: dict[str, Any]) -> str:
    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).with_name("templates")]),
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
    environment.globals |= {"_": _as_markup if is_html else _, "language": language()}
    return environment.get_template(template.name).render(version=__version__, **values)
