"""The step that makes the items of a list into features."""

from typing import Literal, Self

from pydantic import Field, model_validator

from datavet.db.frame import Column, Frame, computed
from datavet.db.sql import literal, literals
from datavet.recipes.steps.base import ColumnStep, Goal, signed_slugs
from datavet.records import Record
from datavet.text.translation import _
from datavet.values.compounds.items import items_sql

MOST_ITEMS = 100


class Items(Record):
    labels: tuple[str, ...]
    """The commonest spelling of each item that was seen at least twice in training, commonest first."""
    names: tuple[str, ...]
    """How each item's feature is named after the column's name."""
    has_rare: bool = False
    has_missing: bool = False

    @model_validator(mode="after")
    def _names_every_label(self) -> Self:
        if len(self.names) != len(self.labels):
            raise ValueError("give one name for each label")
        return self


class EncodeItems(ColumnStep):
    """For cells that list items between a `separator`: a 0/1 feature for each common item, and their count.
    `phrases` are items that hold the separator themselves."""

    op: Literal["encode_items"] = "encode_items"
    separator: str = Field(min_length=1)
    phrases: tuple[str, ...] = ()
    fitted: Items | None = None

    effect = "encodes"
    repairs = False
    names_features_after_values = True

    def fit(self, train: Frame, goal: Goal) -> Self:
        text = train.column(self.column, "text")
        items = items_sql(str(text), self.separator, self.phrases)
        found = train.db.rows(
            f"""SELECT min_by(item, (-n, item)) AS label, sum(n) AS uses
            FROM (SELECT item, count(*) AS n
                  FROM (SELECT unnest({items}) AS item FROM {train.rows(text)})
                  GROUP BY 1)
            GROUP BY lower(item) ORDER BY uses DESC, label LIMIT {MOST_ITEMS + 1}"""
        )
        labels = tuple(label for label, uses in found[:MOST_ITEMS] if uses > 1)
        has_missing = train.count(f"{text} IS NULL", text) > 0
        fitted = Items(
            labels=labels, names=tuple(signed_slugs(labels)), has_rare=len(labels) < len(found), has_missing=has_missing
        )
        return self.model_copy(update={"fitted": fitted})

    def apply(self, frame: Frame) -> Frame:
        assert self.fitted
        text, labels = frame.column(self.column, "text"), self.fitted.labels
        items = computed(f"list_distinct({items_sql(f'lower({text})', self.separator, self.phrases)})", "text", text)

        def feature(sql: str, source: Column = items) -> Column:
            return computed(f"coalesce(({sql})::INTEGER, 0)", "integer", source, never_null=True)

        made = [
            (name, feature(f"list_contains({items}, lower({literal(label)}))"))
            for name, label in zip(self.fitted.names, labels, strict=True)
        ]
        if self.fitted.has_rare:
            known = f"list_transform([{literals(labels)}]::VARCHAR[], lambda label: lower(label))"
            made.append(("other", feature(f"NOT list_has_all({known}, {items})")))
        made.append(("count", feature(f"len({items})")))
        if self.fitted.has_missing:
            made.append(("missing", feature(f"{text} IS NULL", text)))
        return frame.swap(self.column, [(f"{self.column}_{name}", column) for name, column in made])

    def describe(self) -> str:
        return _("In the features, give each common item a 0/1 column, and count the items.")
