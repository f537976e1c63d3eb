"""A database of its own for a test, on the server that `.ci/postgres` starts."""

import os
import uuid

import psycopg
import pytest

SERVER = os.environ.get("TEST_POSTGRES_URL", "").replace("+asyncpg", "")
needs_postgres = pytest.mark.skipif(not SERVER, reason="TEST_POSTGRES_URL names no server")


def execute(address, sql):
    with psycopg.connect(address, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def new_database(sql):
    """Its address, with the password."""
    name = f"test_{uuid.uuid4().hex}"
    execute(SERVER, f"CREATE DATABASE {name}")
    execute(address := f"{SERVER.rpartition('/')[0]}/{name}", sql)
    return address
