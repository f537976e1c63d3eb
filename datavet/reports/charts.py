"""Small charts as data. The page draws them with CSS, so they print, scale and need no script."""

from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "bad", "muted"]


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    caption: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Chart:
    title: str
    bars: list[Bar]
    upright: bool = False
    """Whether it is a histogram, with upright bars and labels at its two `ends` only."""
    ends: tuple[str, str] = ("", "")
    note: str = ""
    full_scale: float | None = None

    def share(self, bar: Bar) -> float:
        """Return a bar's length in percent. A positive bar gets at least 2, so that it can be seen."""
        top = self.full_scale or max(abs(other.value) for other in self.bars) or 1
        return round(max(100 * bar.value / top, 2 if bar.value > 0 else 0), 1)
