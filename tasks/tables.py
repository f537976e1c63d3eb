"""Tasks that read a table."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from datavet.errors import InputError
from datavet.storage.journal import Journal
from datavet.tables import stored
from datavet.tables.cells import Dialect
from datavet.tables.databases.address import Address, Location, locate
from datavet.tables.options import ReadOptions
from datavet.tables.policy import NO_OFFERS, Policy
from datavet.tables.profile import Profile
from datavet.tables.reader import NOTHING_RECORDED
from datavet.tables.stored import Input, SourceFile, Table, TextTable
from datavet.text.translation import N_
from tasks.caching import cached_task
from tasks.reporting import HAS_READ_CELLS, progress, values_withheld

PASSWORD_IN_A_PARAMETER = (
    "The address holds a password, and Prefect stores every parameter. Remove it, delete this run, and set "
    "PGPASSWORD where the flow runs."
)


def location_of(parameter: str) -> Location:
    """Return the file or the address that a flow's parameter names."""
    location = locate(parameter)
    if isinstance(location, Address) and location.password:
        raise InputError(PASSWORD_IN_A_PARAMETER)
    return location


def load(
    location: Location, options: ReadOptions, recorded: Dialect = NOTHING_RECORDED, journal: Journal | None = None
) -> Input:
    """Return the table. A database is read on every run, but a run that has waited keeps the rows in its `journal`."""
    if isinstance(location, Path) and not stored.is_database(location):
        source = stored.source_file(location)
        return Input(name=location.name, sha256=source.sha256, text=read(source, options, recorded))
    progress(N_("Reading the database"))
    HAS_READ_CELLS.set()
    if journal:
        return journal.once(f"rows of {location} {options.table}", Input, lambda: read_database(str(location), options))
    return read_database(str(location), options)


@task(name="read-database", cache_policy=NO_CACHE, persist_result=False)
def read_database(location: str, options: ReadOptions) -> Input:
    with values_withheld():
        return stored.read_database(locate(location), options)


@cached_task(N_("Reading the file"))
def read(source: SourceFile, options: ReadOptions, recorded: Dialect) -> TextTable:
    return stored.read_text_table(source, options, recorded)


@cached_task(N_("Profiling"))
def profile(text: TextTable, options: ReadOptions, policy: Policy = NO_OFFERS, known: Profile | None = None) -> Table:
    return stored.type_table(text, options, policy, known)
