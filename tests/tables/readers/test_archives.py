from pathlib import Path

import pytest
from xopen import xopen

from datavet.errors import InputError
from tests.support.tables import Read, saved

TABLE = "a,b\n1,2\n"


def packed(kind):
    with xopen(path := Path(f"packed.{kind}"), "wt", threads=0) as file:
        file.write(TABLE)
    return path.read_bytes()


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz", "zst"])
def test_compression_is_told_by_content(kind):
    for name in ("t.csv", "t.gz", "t.xz"):
        assert Read(saved(packed(kind), name)).values == {"a": [1], "b": [2]}
    assert Read(saved(TABLE, f"plain.{kind}")).values == {"a": [1], "b": [2]}


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz", "zst"])
def test_a_damaged_archive_is_refused(kind):
    for content in (packed(kind)[:-6], packed(kind)[:10] + b"\xff" * 40):
        with pytest.raises(InputError, match="damaged"):
            Read(content)


def test_a_missing_file_gets_a_hint_only_if_a_name_is_near():
    saved(TABLE, "mean_age.csv")
    with pytest.raises(InputError, match=r"Did you mean 'mean_age\.csv'"):
        Read(Path("mean_ag.csv"))
    with pytest.raises(InputError, match="Check the path"):
        Read(Path("zzzzzzzz.xlsx"))
