"""The files that earlier releases stored."""

from tests.support.tables import ROOT

FORMAT_1 = ROOT / "tests/release/format_1"
RELEASE_0_1 = ROOT / "tests/release/0.1.0"
