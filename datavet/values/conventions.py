"""The conventions on which the reading of a cell can depend."""

from typing import Literal

DecimalMark = Literal[".", ","]

DateOrder = Literal["dmy", "mdy", "ymd"]
