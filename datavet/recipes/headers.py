"""Telling which of a recipe's columns a frame's headers stand for."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from datavet.db.names import distinct_names, tidy, unused
from datavet.recipes.recipe import Recipe


def names_in_recipe(recipe: Recipe, headers: Sequence[str]) -> list[str]:
    """Return a distinct name for each header: that of the recipe's column, where it is the header of one.

    Columns that shared a header, such as a blank one, are told apart by their order. The target may be absent.
    """
    headers = [tidy(header) for header in headers]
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
