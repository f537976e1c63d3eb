"""Finding the schema of a run's tables, under what their database declares and what the user says."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from datavet.db.database import Database, database
from datavet.db.frame import Frame, frame_of
from datavet.db.names import find_column, match_name
from datavet.db.sql import parquet_source
from datavet.db.types import CALENDAR, NUMERIC
from datavet.errors import InputError
from datavet.meaning.schema.declared import declared_schema
from datavet.meaning.schema.discovery import discover
from datavet.meaning.schema.records import Key, Link, Schema
from datavet.meaning.schema.sample import Source
from datavet.readiness.choices.records import Choices, TableChoice
from datavet.readiness.choices.related import find_table, stated_link, table_in
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import Finding
from datavet.readiness.opinion import OnRelated
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.related.faults import Faults, link_finding, time_finding
from datavet.readiness.related.merging import under_its_table
from datavet.readiness.related.records import Related
from datavet.readiness.related.repairing import RepairedTable, TimeSpec, time_in, with_offer
from datavet.readiness.split import Split
from datavet.tables.databases.catalog import Constraint
from datavet.text.translation import _

NO_TIME = "none"
NO_OPINION = OnRelated()


def choice_on(table: str, choices: Choices) -> TableChoice:
    return choices.tables.get(match_name(table, choices.tables) or "", TableChoice())


def time_spec(
    table: str, columns: Sequence[str], choices: Choices, counted_in: str | None = None, opinion: OnRelated = NO_OPINION
) -> TimeSpec:
    """What the choices, or else the evaluator, say about a table's own time. It has none if they name a parent's."""
    if not (said := choice_on(table, choices).time):
        stated = _times_of_the_model(opinion, choices).get(table)
        return TimeSpec(counted_in=counted_in, preferred=stated and match_name(stated, columns))
    own = match_name(said, columns) or match_name(said.removeprefix(f"{table}."), columns)
    return TimeSpec(column=own, is_sought=False)


def _times_of_the_model(opinion: OnRelated, choices: Choices) -> dict[str, str]:
    """Those that the user has neither refused nor replaced."""
    return {
        table: time.column
        for table, time in opinion.times.items()
        if not choice_on(table, choices).time and choices.accepts(time_finding(table, time, opinion.model)) is not False
    }


def base_time(split: Split, detected: Evaluation, spec: TimeSpec) -> tuple[str | None, bool]:
    """The base table's time column, and whether it holds numbers."""
    with database() as db:
        frame, time = _base_frame(db, split, detected, spec)
        return time, time is not None and frame.columns[time].type in NUMERIC


def _base_frame(db: Database, split: Split, detected: Evaluation, spec: TimeSpec) -> tuple[Frame, str | None]:
    runner = StepRunner(db, split)
    runner.add_where_possible(step for step in suggested_steps(detected.findings) if step.repairs)
    try:
        time, offer = time_in(runner.clean, detected.findings, spec)
    except InputError as error:
        raise InputError(_("The base table: {error}", error=error)) from None
    return with_offer(runner.clean, offer) if offer else runner.clean, time


def link_tables(
    base: str,
    split: Split,
    detected: Evaluation,
    spec: TimeSpec,
    tables: dict[str, RepairedTable],
    constraints: tuple[Constraint, ...],
    opinion: OnRelated = NO_OPINION,
) -> Related:
    """`detected` and `spec` are about the base table."""
    choices = detected.choices
    if choice_on(base, choices).use is False:
        raise InputError(_("{name} is the base table, so `use: false` cannot leave it out.", name=repr(base)))
    with database() as db:
        frame, time = _base_frame(db, split, detected, spec)
        sources = {base: source_of(frame, time)}
        for name, repaired in tables.items():
            sources[name] = source_of(frame_of(db, parquet_source(repaired.table.file.path)), repaired.time)
        rows = {name: db.value(f"SELECT count(*) FROM {source.sql}") for name, source in sources.items()}
        db.suit_to(max(rows.values()))
        known = _with_links_of_the_model(_known(sources, constraints, choices), opinion, sources)

        def is_refused(link: Link) -> bool:
            return link.certainty != "confirmed" and choices.accepts(link_finding(link, base)) is False

        schema, refused = discover(db, sources, known, base, is_refused)
        schema = _with_stated_times(schema, sources, choices, base if spec.column else None)
        schema = _with_times_of_the_model(schema, sources, _times_of_the_model(opinion, choices))
        personal = {base: detected.masked} | {name: set(table.table.masked) for name, table in tables.items()}
        findings = [
            *Faults(db, base, sources, personal).of(schema),
            *(
                _link_finding(link, base, opinion)
                for link in (*schema.links, *refused)
                if link.certainty != "confirmed"
            ),
            *(
                finding
                for table, time in opinion.times.items()
                if choices.accepts(finding := time_finding(table, time, opinion.model)) is False
                or (schema.times.get(table) == time.column and not choice_on(table, choices).time)
            ),
        ]
    evaluations = {name: repaired.evaluation for name, repaired in tables.items()}
    for name, evaluation in evaluations.items():
        is_a_parent = any(link.parent == name for link in schema.links)
        findings += under_its_table(
            name, (*evaluation.findings, *evaluation.dismissed), bool(split.target.name), is_a_parent
        )

    def of_all(field: str) -> tuple[str, ...]:
        return tuple(f"{name}: {text}" for name, found in evaluations.items() for text in getattr(found, field))

    return Related(
        base=base,
        schema_=schema,
        tables={name: repaired.table for name, repaired in tables.items()},
        findings=tuple(findings),
        rows=rows,
        changes={name: repaired.changes for name, repaired in tables.items() if repaired.changes},
        notes=tuple(f"{name}: {note}" for name, repaired in tables.items() for note in repaired.notes),
        skipped_parts=of_all("skipped_parts"),
        skipped_checks=tuple(
            check.model_copy(update={"columns": tuple(f"{name}.{column}" for column in check.columns) or (name,)})
            for name, evaluation in evaluations.items()
            for check in evaluation.skipped_checks
        ),
        unused_choices=of_all("unused_choices"),
    )


def source_of(frame: Frame, time: str | None) -> Source:
    return Source(f"({frame.query()})", {name: column.type for name, column in frame.columns.items()}, time)


def _known(sources: Mapping[str, Source], constraints: Sequence[Constraint], choices: Choices) -> Schema:
    """The keys and links that the user states, and those of the database that they do not replace."""
    columns = {name: list(source.types) for name, source in sources.items()}
    unused = choices.unused_tables
    stated = list(dict.fromkeys(filter(None, (stated_link(written, columns, unused) for written in choices.links))))
    declared = declared_schema(constraints, columns)
    replaced = {(link.child, link.child_columns) for link in stated}
    return Schema(
        keys=(*_stated_keys(columns, choices), *declared.keys),
        links=(*stated, *(link for link in declared.links if (link.child, link.child_columns) not in replaced)),
    )


def _with_links_of_the_model(known: Schema, opinion: OnRelated, sources: Mapping[str, Source]) -> Schema:
    """They yield to the user's and the database's, and can be refused as a link that was found can."""
    taken = {(link.child, link.child_columns) for link in known.links}
    links = (
        link
        for link in (stated.link for stated in opinion.links)
        if {link.child, link.parent} <= sources.keys() and (link.child, link.child_columns) not in taken
    )
    return known.model_copy(update={"links": (*known.links, *links)})


def _link_finding(link: Link, base: str, opinion: OnRelated) -> Finding:
    finding = link_finding(link, base)
    if link.certainty == "guess" and (stated := [said for said in opinion.links if str(said.link) == str(link)]):
        evidence = _("The evaluator named the link {link}, and the values bear it out.", link=link)
        said = {"evidence": evidence, "certainty": "confirmed", "settled_by": opinion.model, "review": stated[0].reason}
        return finding.model_copy(update=said)
    return finding


def _with_times_of_the_model(schema: Schema, sources: Mapping[str, Source], stated: Mapping[str, str]) -> Schema:
    """The schema with the times that come from a parent. A table's own time was settled when it was repaired."""
    times = dict(schema.times)
    for table, time in stated.items():
        if table in sources and time not in sources[table].types:
            with suppress(InputError):
                times[table] = time_of_a_parent(time, table, schema, sources)
    return schema.model_copy(update={"times": times})


def _stated_keys(columns: Mapping[str, Sequence[str]], choices: Choices) -> Iterator[Key]:
    for written, choice in choices.tables.items():
        if choice.use is False:
            continue
        try:
            table = find_table(written, columns)
            key = tuple(find_column(name, columns[table]) for name in choice.key)
        except InputError as error:
            raise InputError(f"tables: {written}: {error}") from None
        if key:
            yield Key(table=table, columns=key)


def _with_stated_times(schema: Schema, sources: Mapping[str, Source], choices: Choices, settled: str | None) -> Schema:
    """The schema with what `tables` says of times. An option has `settled` that of the base table."""
    times = dict(schema.times)
    for name, source in sources.items():
        if not (said := choice_on(name, choices).time) or source.time or name == settled:
            continue
        times.pop(name, None)
        if said.casefold() != NO_TIME:
            try:
                times[name] = time_of_a_parent(said, name, schema, sources)
            except InputError as error:
                raise InputError(f"tables: {name}: time: {error}") from None
    at_once = tuple(name for name in sources if choice_on(name, choices).known == "at_once")
    return schema.model_copy(update={"times": times, "at_once": at_once})


def time_of_a_parent(said: str, table: str, schema: Schema, sources: Mapping[str, Source]) -> str:
    parent = table_in(said, sources) if "." in said else table
    column = find_column(said[len(parent) + 1 :] if "." in said else said, sources[parent].types)
    if not any((link.child, link.parent) == (table, parent) for link in schema.links):
        raise InputError(
            _("No link leads from {table} to {parent}. Add one under `links`.", table=repr(table), parent=repr(parent))
        )
    if sources[parent].types[column] not in (*CALENDAR, *NUMERIC):
        raise InputError(_("Its time, {name}, holds neither dates nor numbers.", name=repr(said)))
    return f"{parent}.{column}"
