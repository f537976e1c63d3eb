"""What the user accepts, refuses, and says about columns."""

from collections.abc import Iterable

from datavet.meaning.corrections import Correction
from datavet.readiness.findings import ABOUT_USE, OFFERS_ONLY, Finding
from datavet.recipes.steps import DropColumns
from datavet.records import Record

ALL = "all"


class Choices(Record):
    accept: tuple[str, ...] = ()
    refuse: tuple[str, ...] = ()
    columns: dict[str, Correction] = {}

    @property
    def corrected(self) -> list[str]:
        """The columns about which the user has said something."""
        return [name for name, each in self.columns.items() if each != Correction()]

    def accepts(self, finding: Finding) -> bool | None:
        """True if the user accepts the finding, False if they refuse it, and None if they have not said.

        `KEY:guess` beats `KEY`, and `all` overrides nothing. No key undoes what the user stated about a column.
        """
        if finding.stated:
            return True
        use = self.columns.get(finding.column or "", Correction()).use
        asks_about_use = finding.kind == "strong_predictor" or {type(each) for each in finding.steps} == {DropColumns}
        if use is not None and asks_about_use:
            return not use
        for key in (finding.narrowest_key, finding.key):
            if key in self.refuse or key in self.accept:
                return key not in self.refuse
        return True if ALL in self.accept and finding.certainty != "proven" and not finding.incidental else None

    def refuses(self, key: str) -> bool:
        return key in self.refuse

    def undoes(self, kind: str, column: str, suffix: str) -> bool:
        return self.refuses(f"{kind}:{column}")

    def unmasks(self, column: str | None) -> bool:
        """Whether the user says that a column is not personal."""
        return self.refuses(f"personal_data:{column}") or self.refuses(f"personal_data:{column}{OFFERS_ONLY}")

    def with_word_of(self, other: "Choices", finding: Finding) -> "Choices":
        """These choices, with the keys of this finding as `other` has them."""
        keys = {finding.key, finding.narrowest_key}
        accept, refuse = (
            (*(key for key in ours if key not in keys), *(key for key in theirs if key in keys))
            for ours, theirs in ((self.accept, other.accept), (self.refuse, other.refuse))
        )
        return self.model_copy(update={"accept": accept, "refuse": refuse})

    def overridden_by(self, accept: Iterable[str], refuse: Iterable[str]) -> "Choices":
        """These choices with more keys, which replace whatever was said about the same findings."""
        accept, refuse = tuple(accept), tuple(refuse)
        replaced = {key + ending for key in (*accept, *refuse) for ending in ("", OFFERS_ONLY)}
        return Choices(
            accept=tuple(dict.fromkeys([*(key for key in self.accept if key not in replaced), *accept])),
            refuse=tuple(dict.fromkeys([*(key for key in self.refuse if key not in replaced), *refuse])),
            columns={name: _yielding(name, each, accept, refuse) for name, each in self.columns.items()},
        )


def _yielding(column: str, correction: Correction, accept: tuple[str, ...], refuse: tuple[str, ...]) -> Correction:
    """A column's correction, without what would hide or overrule the findings that these keys name."""

    def names(keys: tuple[str, ...], *kinds: str) -> bool:
        return any(f"{kind}:{column}{ending}" in keys for kind in kinds for ending in ("", OFFERS_ONLY))

    is_typed = correction.kind in ("quantity", "count", "date")
    overruled = {
        "use": correction.use is not None and names(accept if correction.use else refuse, *ABOUT_USE),
        "missing": f"disguised_missing:{column}" in refuse
        if correction.missing
        else names(accept, "disguised_missing"),
        "kind": names(accept, "identifier_column")
        or names(refuse if is_typed else accept, "numeric_as_text", "date_as_text"),
    }
    return correction.model_copy(update={field: None for field, yields in overruled.items() if yields})


NO_CHOICES = Choices()
