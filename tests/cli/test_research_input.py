"""What `research` refuses before it starts."""

import pytest

from tests.support.commands import datavet
from tests.support.research import garden
from tests.support.tables import saved


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--question", "Why?"], "needs a model"),
        (["--outcome", "hight"], "'height'"),
        (["--group", "noise", "--time", "noise"], "cannot be both"),
        (["--group", "bed", "--independent"], "cannot go with"),
    ],
)
def test_bad_input_exits_2(arguments, message):
    done = datavet("research", saved(garden()), *arguments)
    assert (done.returncode, message in done.stderr) == (2, True)
