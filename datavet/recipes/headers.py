"""Telling which of a recipe's columns a later table's headers stand for."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from datavet.db.names import distinct_names, match_name, tidy, unused
from datavet.recipes.recipe import Recipe
from datavet.tables.cells import Cells
from datavet.tables.stored import Input


def names_in_recipe(recipe: Recipe, headers: Sequence[str]) -> list[str]:
    """Return a distinct name for each header: that of the recipe's column, where it is the header of one.

    Columns that shared a header, such as a blank one, are told apart by their order. The target may be absent.
    """
    headers = [tidy(header) for header in headers]
    new = renames_among(headers, recipe.user.rename)
    headers = [new.get(header, header) for header in headers]
    uses, columns = Counter(headers), defaultdict[str, list[str]](list)
    for name in recipe.columns:
        # A frame may already have the name that was made for a column, as `read_csv` gives `price.1`.
        columns[name if name in uses else recipe.headers.get(name, name)].append(name)
    for header, names in columns.items():
        if recipe.target in names and len(names) > uses[header]:
            names.remove(recipe.target)
    known = [columns[header].pop(0) if columns[header] else None for header in headers]
    taken, result = {name.lower() for name in known if name}, []
    for matched, as_read in zip(known, distinct_names(headers), strict=True):
        result.append(matched or unused(as_read, taken))
        taken.add(result[-1].lower())
    return result


def renames_among(headers: Sequence[str], rename: Mapping[str, str]) -> dict[str, str]:
    """Return the user's renames that apply: a table that has the column under its own name needs none."""
    found: dict[str, str] = {}
    for written, name in rename.items():
        if (header := match_name(written, headers)) and not match_name(name, [*headers, *found.values()]):
            found.setdefault(header, tidy(name))
    return found


def renamed(cells: Cells, rename: Mapping[str, str]) -> Cells:
    """Return the cells, with the headers that the user's `rename` lists under the names that it gives."""
    if not (new := renames_among(cells.names, rename)):
        return cells
    fields = {"names": cells.names, "headers": cells.headers, "native": cells.native, "verbatim": cells.verbatim}
    changes = {field: [new.get(name, name) for name in names] for field, names in fields.items()}
    positions = {new[name]: cells.layout.positions.get(name, cells.names.index(name) + 1) for name in new}
    layout = cells.layout.model_copy(update={"positions": cells.layout.positions | positions})
    return Cells(**{**cells.model_dump(), **changes, "layout": layout})


def renamed_input(source: Input, rename: Mapping[str, str]) -> Input:
    text = source.text.model_copy(update={"cells": renamed(source.text.cells, rename)})
    return source.model_copy(update={"text": text})
