"""From what the user names to the catalog that a question is asked of."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

from datavet.answering.context.build import map_sources
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.reading_options import NO_OPTIONS, options_by_source
from datavet.answering.context.repairs.raw_schema import with_repairs
from datavet.answering.context.repairs.readiness_runs import is_readiness_run, snapshot_of_run
from datavet.answering.context.snapshots import snapshot_of
from datavet.answering.context.sources import Sources, gather
from datavet.db.names import unused
from datavet.tables.databases.address import PASSWORDS, Address, Location, locate
from datavet.tables.options import ReadOptions


def open_sources(
    given: Sequence[str | PathLike[str]],
    reading: ReadOptions = NO_OPTIONS,
    read: Sequence[str] = (),
    inherited: Collection[str] = (),
) -> Sources:
    """Return the sources at these paths and addresses. A server's small tables are copied now, and hashed.

    `reading` holds for each source that can take it, and each of `read` is a `FILE:OPTION=VALUE`.
    """
    locations = list(dict.fromkeys(map(without_password, map(locate, given))))
    plain = [place for place in locations if isinstance(place, Path) and not is_readiness_run(place)]
    files = gather(plain)
    others: dict[str, Location] = {}
    for place in (place for place in locations if place not in plain):
        name = place.name if isinstance(place, Address) else place.resolve().name
        others[unused(name, [known.lower() for known in (*files.paths, *others)], "_")] = place
    servers = {name: place for name, place in others.items() if isinstance(place, Address)}
    options = options_by_source({**files.paths, **servers}, reading, read, inherited)
    taken = {
        name: snapshot_of(place, options.get(name, NO_OPTIONS))
        if isinstance(place, Address)
        else snapshot_of_run(place)
        for name, place in others.items()
    }
    left_out = {f"{name} ({part})": why for name, made in taken.items() for part, why in made.left_out.items()}
    return files.model_copy(
        update={
            "hashes": files.hashes | {name: made.sha256 for name, made in taken.items()},
            "left_out": files.left_out | left_out,
            "paths": files.paths | {name: made.path for name, made in taken.items()},
            "reading": options,
            "snapshots": {name: made.snapshot for name, made in taken.items()},
            "others": tuple(others.values()),
        }
    )


def without_password(location: Location) -> Location:
    """Keep an address's password in this process's memory, where no record, key or message can pick it up."""
    if isinstance(location, Path):
        return location
    if location.password:
        PASSWORDS[location.url] = location.password
    return Address(location.url)


def open_catalog(sources: Sources) -> ContextMap:
    """Return the context map, in whose catalog a table has its proven repairs, and `raw.NAME` has none."""
    return with_repairs(map_sources(sources), sources)
