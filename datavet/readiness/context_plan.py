"""The context that a run has chosen, with what the stages after it need to compute and to score it."""

from datavet.db.frame import Frame
from datavet.recipes.context.columns import with_context
from datavet.recipes.context.records import Clock, Context
from datavet.recipes.recipe import Recipe
from datavet.recipes.related_tables import RelatedFiles, open_related
from datavet.records import Record


class ContextPlan(Record):
    context: Context | None = None
    files: RelatedFiles = {}
    recipes: dict[str, Recipe] = {}
    """For each related table, that which makes its clean form."""
    held_back: tuple[str, ...] = ()
    """The `table.column` of each finding that keeps something out of the context."""
    superseded: tuple[str, ...] = ()
    """Features that only count rows or time: the table's key and, where lags tell the level, the year and the days."""
    naive: Context | None = None
    """For a series, the forecasts that need no model."""
    gap: tuple[Context, Clock, int] | None = None
    """How to read the moment, and the horizon in its ticks. A fold learns only from rows whose target it could know."""

    def added_to(self, clean: Frame) -> Frame:
        """The run's own table holds all its history, so the stored tail adds nothing."""
        if not self.context:
            return clean
        return with_context(clean, self.context.model_copy(update={"tail": None}), open_related(clean.db, self.files))
