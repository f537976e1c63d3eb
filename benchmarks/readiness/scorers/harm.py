"""Harm to the sound parts of messy tables."""

from collections.abc import Iterator

from cases import Case, labelled_tables
from runs import Runs

from scorers.base import Scorer


class Harm(Scorer):
    """The sound columns and rows of messy tables that a run alters or leaves out, unasked or not.

    --data is as for `findings`. A table's `keep` lists its sound columns by `column`, `rows` is its length, and
    `keep_rows` says whether every row must stay.
    """

    cases = staticmethod(labelled_tables)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        run = runs.unasked
        sound = {run.name_of(kept["column"]) for kept in case.truth.get("keep", [])}
        altered, unused = sound & set(run.output("changes")["column"]), sound - run.used
        lost = case.truth["rows"] - len(run.clean)
        self.counts.update(sound=len(sound), unaltered=len(sound - altered), used=len(sound - unused))
        if case.truth.get("keep_rows") and lost > 0:
            self.counts["lost_rows"] += 1
        yield f"{run.status}; {lost} rows lost; altered: {sorted(altered)}; unused: {sorted(unused)}"
        damaged = sound & set(runs.accepting_all.output("changes")["column"])
        self.counts.update(undamaged=len(sound - damaged))
        yield f"altered with every offer accepted: {sorted(damaged)}"

    def totals(self) -> Iterator[str]:
        yield f"Sound columns that keep their values: {self.share('unaltered', 'sound')}"
        yield f"The same, with every offer accepted: {self.share('undamaged', 'sound')}"
        yield f"Sound columns that feed features: {self.share('used', 'sound')}"
        yield f"Tables that wrongly lost rows: {self.counts['lost_rows']}"
