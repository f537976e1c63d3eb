"""Setting the test rows aside, before anything is fitted."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, cast

from datavet.db.column_stats import count_values
from datavet.db.column_view import ColumnView
from datavet.db.database import Database, database
from datavet.db.frame import IN_MEMORY_CELLS, Column, Frame, computed, digests_of, fingerprint, open_frame
from datavet.db.names import LINE
from datavet.db.sql import among_lines, file_literal
from datavet.errors import InputError
from datavet.meaning.personal import personal_claim
from datavet.meaning.roles import NEARLY_UNIQUE, may_name_rows
from datavet.readiness.repeats import NO_REPEATS, Repeats, find_repeats
from datavet.readiness.target import Target
from datavet.recipes.recipe import run_steps
from datavet.records import Record
from datavet.storage.blobs import Blob
from datavet.system.progress import advance
from datavet.tables.columns import ColumnProfile
from datavet.tables.stored import Input, Table, store_query
from datavet.text.translation import _

TEST_SHARE = 0.2
REGRESSION_STRATA = 10
SMALL_TABLE_ROWS = 3_000


class Split(Record):
    file: Blob
    """The typed table, with the hidden columns of `frame.py`. The target is not yet repaired in it."""
    target: Target
    method: Literal["stratified", "group", "time", "outside", "none"]
    """With `outside`, the test rows are not in this table. With `none`, no features are made either."""
    train_rows: int
    test_rows: int
    folds: int
    repeats: Repeats
    repeats_but_for_identifiers: Repeats
    test: Input | None = None
    """The user's own test table."""

    @property
    def makes_features(self) -> bool:
        return self.method != "none"

    @property
    def data_key(self) -> str:
        """Identifies the rows and their parts."""
        return self.file.sha256

    def open(self, db: Database) -> Frame:
        return open_frame(db, self.file.path)

    def positions(self, db: Database, lines: Iterable[int]) -> dict[int, int]:
        """For each of these lines of the file, its place among the data rows that were read, from 0."""
        numbered = f"read_parquet({file_literal(self.file.path)}, hive_partitioning = false, file_row_number = true)"
        return dict(db.rows(f"SELECT {LINE}, file_row_number FROM {numbered} WHERE {among_lines(LINE, lines)}"))

    def describe(self) -> str:
        if self.method == "none":
            return _("With no target, the rows are not split.")
        if self.test:
            return _("The test rows are those of {file}.", file=self.test.name)
        if self.method == "group":
            return _("Split so that each value of {group} is on one side only.", group=repr(self.target.group))
        if self.method == "time" and self.target.series:
            return _(
                "Split by {time}, with the latest rows for testing. Each value of {group} has a series of its own.",
                time=repr(self.target.time),
                group=repr(self.target.series),
            )
        if self.method == "time":
            return _("Split by {time}, with the latest rows for testing.", time=repr(self.target.time))
        repeats = self.repeats_but_for_identifiers
        if not repeats.count:
            return _("Split at random, with the same mix of the target on both sides.")
        if repeats.by_chance:
            return _(
                "Split at random, with the same mix of the target on both sides; rows alike by chance count as "
                "different."
            )
        return _("Split at random, with the same mix of the target on both sides; identical rows stay together.")


def split_table(table: Table, target: Target, test: Input | None = None, tested_elsewhere: bool = False) -> Split:
    """Each row's part and fold. None is a test row if there is a `test` table, another test, or no target."""
    is_outside = tested_elsewhere or bool(test)
    test_share = 0 if is_outside or not target.name else TEST_SHARE
    with database() as db:
        stored = open_frame(db, table.file.path)
        frame = target.repaired(stored)
        views = {name: ColumnView(frame, name) for name in frame.columns}
        profiles = {profile.name: profile for profile in table.profile.columns}
        has_a_key = any(profiles[name].distinct == frame.size for name in views if name != target.name)
        distinct = {name: profile.distinct for name, profile in profiles.items()}
        repeats = alike = NO_REPEATS if has_a_key else find_repeats(frame, views, distinct)
        content = {
            name: view
            for name, view in views.items()
            if name == target.name or not _is_identifier(view, profiles[name], repeats)
        }
        advance(1, 3)
        if 0 < len(content) < len(views):
            alike = find_repeats(frame, content, distinct)
        advance(2, 3)
        folds = 5 if frame.size <= SMALL_TABLE_ROWS else 3
        _assign(frame, target, _unit(frame, target, content, alike), folds, test_share, has_a_key)
        train, tested = db.row(
            "SELECT count(*) FILTER (__part = 'train'), count(*) FILTER (__part = 'test') FROM parts"
        )
        if test_share and (not tested or train < 5):
            column = target.group or target.time
            cause = (
                _("nearly all rows share one value of {column}", column=repr(column))
                if column
                else _("nearly all rows are identical")
            )
            raise InputError(_("The rows cannot be split into training and test rows: {cause}.", cause=cause))
        # Joining the two once lets every later query read one file, on all cores.
        write = partial(store_query, db, f"FROM {stored.source} POSITIONAL JOIN parts", digests_of(db, table.file.path))
        file = _with_counts_meanwhile(write, frame)
        return Split(
            file=file,
            target=target,
            method="outside" if is_outside else _method(target),
            train_rows=train,
            test_rows=test.text.cells.rows if test else tested,
            test=test,
            folds=folds,
            repeats=repeats,
            repeats_but_for_identifiers=alike,
        )


def _with_counts_meanwhile(write: Callable[[], Blob], frame: Frame) -> Blob:
    """The join keeps one core busy. For a long table, another counts the values that the rules ask for first."""
    if not frame.is_long or frame.size * len(frame.columns) > IN_MEMORY_CELLS:
        return write()

    def count() -> None:
        for column in frame.columns.values():
            count_values(frame, column)

    return cast(Blob, frame.db.side_by_side([write, count])[0])


def _method(target: Target) -> Literal["stratified", "group", "time", "none"]:
    return "none" if not target.name else "group" if target.group else "time" if target.time else "stratified"


def _is_identifier(view: ColumnView, read: ColumnProfile, repeats: Repeats) -> bool:
    """Whether rows that differ only in this column may be one row. Under different people's names they are not."""
    if any(isinstance(end, float) and not end.is_integer() for end in (read.min, read.max)):
        return False
    is_varied = read.distinct >= NEARLY_UNIQUE * (view.frame.size - read.missing - repeats.count) / 2
    return is_varied and may_name_rows(view, repeats.count) and not personal_claim(view)


def _unit(frame: Frame, target: Target, content: dict[str, ColumnView], alike: Repeats) -> Column:
    """The key of rows that stay together: copies, and rows that differ only in an identifier, case or spacing."""
    folded = [_folded(frame.columns[name]) for name in content]
    independent = alike.by_chance or len(content) <= 1
    own = computed(f"hash({LINE})" if independent else fingerprint(folded), "integer", *folded)
    if not target.group:
        return own
    key = _folded(run_steps(frame, target.group_steps).columns[target.group])
    return computed(f"if({key} IS NULL, {own}, hash({key}))", "integer", key, own)


def _folded(column: Column) -> Column:
    return computed(f"replace(lower({column}), ' ', '')", "text", column) if column.type == "text" else column


def _assign(frame: Frame, target: Target, unit: Column, folds: int, test_share: float, has_a_key: bool) -> None:
    """Fill the table `parts`, in the rows' order. Units are lined up within strata, and cut by position."""
    db = frame.db
    when = run_steps(frame, target.time_steps).columns[target.time] if target.time else None
    columns = [frame.columns[name] for name in frame.columns if not has_a_key or name in (target.name, target.time)]
    db.run(
        f"""CREATE TABLE keys AS SELECT {LINE}, {unit} AS unit,
            {LINE if has_a_key else fingerprint(columns)} AS content,
            {when or "NULL"} AS moment, {_stratum(frame, target)} AS stratum
        FROM {frame.rows(unit, *columns, *filter(None, [when]))}"""
    )
    if when:
        # Rows with no time could be from any period, so they are never tested on.
        line_up, key = "ORDER BY moment NULLS FIRST", "moment"
        units = "SELECT moment, 0 AS stratum, count(*) AS n FROM keys WHERE stratum IS NOT NULL GROUP BY 1"
    else:
        line_up, key = "ORDER BY hash(unit)", "unit"
        stratum = "0" if target.group and _groups_mix_classes(db) else "min(stratum)"
        units = f"SELECT unit, {stratum} AS stratum, count(*) AS n FROM keys WHERE stratum IS NOT NULL GROUP BY 1"
    train_share = 1 - test_share
    blocks = folds + 1 if when else folds
    db.run(
        f"""CREATE TABLE units AS SELECT {key},
            {test_share > 0} AND upto > n AND (middle > {train_share} OR (upto = total AND total >= 3)) AS tested,
            least(floor(middle / {train_share} * {blocks}), {blocks - 1})::INTEGER AS fold
        FROM (SELECT *, (upto - n / 2) / total AS middle FROM (
            SELECT *, sum(n) OVER (PARTITION BY stratum {line_up} ROWS UNBOUNDED PRECEDING) AS upto,
                      sum(n) OVER (PARTITION BY stratum) AS total FROM ({units})))"""
    )
    db.run(
        f"""CREATE TABLE parts AS SELECT
            CASE WHEN stratum IS NULL THEN NULL WHEN tested THEN 'test' ELSE 'train' END AS __part,
            (keys.unit >> 1)::BIGINT AS __unit, fold AS __fold, {LINE} > coalesce(first, {LINE}) AS __copy
        FROM keys LEFT JOIN units ON keys.{key} IS NOT DISTINCT FROM units.{key}
        LEFT JOIN (SELECT content, min({LINE}) AS first FROM keys WHERE NOT {has_a_key}
                   GROUP BY 1 HAVING count(*) > 1) USING (content)
        ORDER BY {LINE}"""
    )
    db.run("DROP TABLE keys; DROP TABLE units")


def _groups_mix_classes(db: Database) -> bool:
    mixed = "SELECT min(stratum) <> max(stratum) AS mixed FROM keys WHERE stratum IS NOT NULL GROUP BY unit"
    return bool(db.value(f"SELECT avg(mixed::INTEGER) > 0.1 OR count(*) < 20 FROM ({mixed})"))


def _stratum(frame: Frame, target: Target) -> str:
    if not target.name:
        return "0"
    y = frame.columns[target.name]
    if target.task == "classification":
        return f"CASE WHEN {y} IS NOT NULL THEN hash({y}) END"
    strata = max(2, min(REGRESSION_STRATA, frame.size // 50))
    edges = frame.db.value(f"SELECT quantile_disc({y}, {[k / strata for k in range(1, strata)]}) FROM {frame.rows(y)}")
    return " + ".join(f"({y} > {edge!r})::INTEGER" for edge in edges)
