"""The summaries of other rows that a base row could take: from related tables, and from its own table's past."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from datavet.db.types import TEMPORAL
from datavet.readiness.context.paths import Path, Timing, event_paths, own_keys
from datavet.readiness.context.setting import Setting
from datavet.readiness.context.visible import holds_labels, values_in, visible
from datavet.recipes.context.records import History, Source, Statistic, Summary, Value
from datavet.recipes.steps.base import slug
from datavet.skipped_parts import skip_for_size
from datavet.text.translation import _

MOST_COLUMNS = 16
MOST_LABEL_KEYS = 6
FEWEST_LABELS, FEWEST_ROWS_PER_LABEL = 3, 4


class Candidates(NamedTuple):
    history: History
    timing: Timing
    usual: frozenset[str]
    """The summaries that are kept whether or not they predict the target in the training rows."""


def related_histories(setting: Setting) -> Iterator[Candidates]:
    paths = list(event_paths(setting))
    ways = Counter(path.table for path in paths)
    for path in paths:
        columns = summarised(setting, path.table, setting.values_of(path.table))
        seen = visible(setting, path.source, path.table, columns)
        values = list(values_in(setting, seen, path.table, columns))
        if seen.rows.empty or (path.is_joined and not values):
            continue
        naming = _Naming(setting, path.table, _prefix(path), _suffix(path) if ways[path.table] > 1 else "")
        yield _candidates(path.source, path.timing, naming, seen.windows(), dict.fromkeys(values, 0), near=0)


def own_histories(setting: Setting) -> Iterator[Candidates]:
    """For each key that rows share: how many came before, and with a horizon, how those turned out."""
    base, horizon = setting.base, setting.horizon
    late = [name for name in [setting.target.name, *setting.values_of(base)] if name and is_late(setting, name)]
    ordinary = [
        name
        for name in setting.values_of(base)
        if name not in {*setting.left_out, *setting.late, setting.target.moment}
        and not holds_labels(setting, base, name)
    ]
    linking = own_keys(setting)
    keys = [*linking, *(_label_keys(setting, linking) if horizon else ())]
    for key in keys if setting.own_moment else ():
        if setting.cadence and key in ((), (setting.target.series,)):
            continue
        wanted = [*dict.fromkeys(late if horizon else ()), *(ordinary if key in linking else ())]
        columns = summarised(setting, base, wanted if key in linking else wanted[:1])
        source = own_source(setting, key)
        seen = visible(setting, source, base, columns)
        nears = {
            value: horizon if horizon and value.column in late else 1
            for value in values_in(setting, seen, base, columns)
        }
        if (seen.rows.groupby("key").known_at.nunique() > 1).any():
            naming = _Naming(setting, base, "earlier.", f"_by_{'_'.join(key)}" if key else "")
            yield _candidates(source, "timed", naming, seen.windows(), nears, near=1)


def is_late(setting: Setting, name: str) -> bool:
    """Whether only a base column's past may feed features."""
    stated = setting.stated(setting.base, name)
    return name == setting.target.name or stated.known == "later" or (name in setting.late and stated.use is None)


def own_source(setting: Setting, key: Sequence[str]) -> Source:
    assert setting.own_moment
    parts = setting.key_parts((setting.base, key), (setting.base, key))
    return Source(table=None, key=parts, moment=setting.own_moment, clocks=(setting.own_moment,))


def summarised(setting: Setting, table: str, names: Sequence[str]) -> list[str]:
    """Those of the columns that can be summed up, as far as their number allows."""
    names = [name for name in names if setting.frames[table].columns[name].type not in TEMPORAL]
    if len(names) > MOST_COLUMNS:
        reason = _("only the first {most} columns of a table are summed up", most=MOST_COLUMNS)
        skip_for_size(
            _("Part of the search for features in other rows"),
            reason,
            [f"{table}.{name}" for name in names[MOST_COLUMNS:]],
        )
    return names[:MOST_COLUMNS]


def _label_keys(setting: Setting, taken: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The whole table, and the columns with the most labels. Their track record stands in for a target encoding."""
    frame, counts = setting.clean.training(), {}
    for name, column in frame.columns.items():
        meaning = setting.meanings[setting.base].get(name)
        is_a_label = (
            meaning
            and not meaning.is_prose
            and column.type not in TEMPORAL
            and holds_labels(setting, setting.base, name)
        )
        use = setting.stated(setting.base, name).use
        is_wanted = name not in setting.late and (use if use is not None else not (meaning and meaning.personal))
        if is_a_label and is_wanted and (name,) not in taken:
            [(labels, rows)] = frame.summary(
                f"SELECT count(DISTINCT {column}), count({column}) FROM {frame.rows(column)}"
            )
            if FEWEST_LABELS <= labels <= rows / FEWEST_ROWS_PER_LABEL:
                counts[name] = labels
    chosen = sorted(counts, key=lambda name: -counts[name])[:MOST_LABEL_KEYS]
    return [] if setting.cadence else [(), *((name,) for name in chosen)]


class _Naming(NamedTuple):
    setting: Setting
    table: str
    prefix: str
    suffix: str

    def summary(self, statistic: Statistic, value: Value | None, window: str, near: int, far: int | None) -> Summary:
        """Such as `payments.amount_mean_30d_by_account`."""
        if not value:
            words, column = ["count" if statistic == "count" else "time_since_last"], "rows"
        else:
            column = self.setting.frames[self.table].columns[value.column].origin
            words = [value.column, statistic] if value.label is None else [value.column, slug(value.label), "share"]
            if value.label is not None and statistic == "last":
                words[-1] = "last"
        name = self.prefix + "_".join(filter(None, [*words, window])) + self.suffix
        table = "earlier" if self.table == self.setting.base else self.table
        return Summary(name=name, origin=f"{table}.{column}", statistic=statistic, value=value, near=near, far=far)


def _candidates(
    source: Source, timing: Timing, naming: _Naming, windows: Mapping[int, str], nears: Mapping[Value, int], near: int
) -> Candidates:
    """`nears` has the values, each with how long before the moment it must have been known."""

    def over(statistic: Statistic, value: Value | None, lengths: Sequence[int | None]) -> list[Summary]:
        start = nears[value] if value else near
        return [
            naming.summary(statistic, value, windows[length] if length else "", start, length and start + length)
            for length in lengths
        ]

    every, two = [*windows, None], [*list(windows)[1:2], None]
    summaries = [*over("count", None, every), *(over("since", None, [None]) if source.moment else ())]
    usual = {summaries[0].name, *(summary.name for summary in summaries if summary.far is None)}
    for at, value in enumerate(nears):
        is_first = at == 0 or value.column == naming.setting.target.name
        means = over("mean", value, every if is_first or value.label is None else two)
        lasts = over("last", value, [None]) if source.moment else []
        sums = over("sum", value, two) if value.label is None else []
        extremes = [*over("min", value, two), *over("max", value, two)] if value.label is None else []
        summaries += [*means, *lasts, *sums, *extremes]
        if at < 2 or is_first:
            # A sum over all time grows beyond what the training rows saw, so it must earn its place.
            usual.update(summary.name for summary in [means[-1], *lasts, *sums[:1]])
    return Candidates(History(**dict(source), summaries=tuple(summaries)), timing, frozenset(usual))


def _prefix(path: Path) -> str:
    return f"{path.source.table}.{path.table}." if path.is_joined else f"{path.table}."


def _suffix(path: Path) -> str:
    return "_by_" + "_".join(path.by)
