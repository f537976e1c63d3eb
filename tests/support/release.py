"""The files that the first release stored."""

from tests.support.tables import ROOT

FORMAT_1 = ROOT / "tests/release/format_1"
