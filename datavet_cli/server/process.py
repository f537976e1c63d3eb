"""The local server's process: Prefect's own command line, with SQLite transactions that wait their turn.

It runs as a script, without the user's `PYTHONPATH`, and so imports nothing of datavet.
"""

import gc
import runpy
import sys
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import Any


def lock_before_reading() -> None:
    """Make each transaction on SQLite take the write lock first.

    Most of Prefect's transactions read and then write. If anything else writes in between, such as a run's log, SQLite
    refuses at once, whatever its time-out, and the server answers 503. Prefect's forms do not try again.
    """
    from prefect.server.database import provide_database_interface
    from prefect.server.database.configurations import SQLITE_BEGIN_MODE, AioSqliteConfiguration
    from prefect.server.database.dependencies import set_database_config

    class Queueing(AioSqliteConfiguration):
        @asynccontextmanager
        async def begin_transaction(self, session: Any, with_for_update: bool = False) -> AsyncGenerator[Any, None]:
            async with super().begin_transaction(session, with_for_update=True) as transaction:
                await session.connection()
                if not with_for_update:
                    # A session that is opened meanwhile, to read, must not wait for this one's lock.
                    SQLITE_BEGIN_MODE.set("DEFERRED")
                yield transaction

    usual = provide_database_interface().database_config
    if isinstance(usual, AioSqliteConfiguration):
        set_database_config(Queueing(connection_url=usual.connection_url))


if __name__ == "__main__":
    # Collections of garbage at their usual rate would take a sixth of the server's start.
    gc.set_threshold(50_000)
    lock_before_reading()
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
