"""Removing totals, subtotals and averages. A label only makes a row a candidate: its numbers must prove it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from datavet.db.sql import matches, trimmed
from datavet.tables.layout.cell_kinds import is_value
from datavet.tables.layout.grid import Row, lines_named
from datavet.tables.layout.grid_editor import GridEditor
from datavet.text.formatting import examples
from datavet.text.translation import _

if TYPE_CHECKING:
    from datavet.tables.layout.sums import Agreement, BlockSums

Kind = Literal["total", "subtotal", "named", "mean", "unlabelled"]
"""A `named` total has more words in its label: `North total`, but also `Subtotal gastrectomy`."""

LABELS: dict[Kind, str] = {
    "total": (
        r"(?i)(?:(?:grand|overall) )?(?:totals?|totais|sum|summe|soma|gesamt|insgesamt|totale?|合计|总计)"
        r"(?: geral| general| général| all| \(.*\))? ?:?"
    ),
    "subtotal": r"(?i)(?:sub-? ?totals?|小计) ?:?",
    "named": r"(?i)(?:.* )?(?:sub-? ?)?totals?\b.*",
    "mean": r"(?i)(?:average|mean|média) ?:?",
}
LABEL_COLUMNS = 3
MOST_CANDIDATES = 100_000
TRIAL_CANDIDATES = 500
MOST_COLUMNS = 20
MOST_CLOSING_ROWS = 5
MOST_SIBLINGS = 100
"""How many subtotals one total of the next level may span. A grand total spans any number."""
LONGEST_UNMARKED_GROUP = 50
MOST_UNMARKED_GROUPS = 500
CONVINCING_DIGITS = 4
MOST_NAMED_IN_A_NOTE = 10


@dataclass(frozen=True)
class Candidate:
    row: Row
    kind: Kind
    label: str

    @property
    def line(self) -> int:
        return self.row.line


def remove_totals(editor: GridEditor) -> None:
    """Delete the rows that sum up others, and note those that are labelled so and do not."""
    candidates = _candidates(editor)
    proven = _proven(editor, _worth_testing(editor, candidates))
    subtotals = [each for each in proven if each.kind in ("subtotal", "named")]
    editor.remove([each.row for each in subtotals], _("a subtotal"))
    editor.remove([each.row for each in proven if each.kind not in ("subtotal", "named")], _("a row of totals"))
    removed = {each.line for each in proven}
    left = [each for each in candidates if each.line not in removed]
    few_named = sum(each.kind == "named" for each in left) <= MOST_NAMED_IN_A_NOTE
    if kept := [each for each in left if each.kind in ("total", "subtotal") or (each.kind == "named" and few_named)]:
        editor.notes.append(
            _(
                "Kept a row labelled as a total on {lines}, since its numbers do not add up: {texts}. "
                "If it is a total, leave it out of any sum.",
                lines=lines_named([each.line for each in kept]),
                texts=examples(dict.fromkeys(each.label for each in kept), 2),
            )
        )


def _kind_of(label: str) -> Kind | None:
    return next((kind for kind, pattern in LABELS.items() if re.fullmatch(pattern, label)), None)


def _candidates(editor: GridEditor) -> list[Candidate]:
    """Return the rows that may be totals, in order."""
    found = {each.line: each for each in (*_labelled_rows(editor), *_closing_rows(editor))}
    return [found[line] for line in sorted(found)]


def _labelled_rows(editor: GridEditor) -> list[Candidate]:
    """Return the rows whose first text says total, and those with a bare `Subtotal` beside their group's name."""
    labelled = [
        f"CASE WHEN contains({cell}, 'otal') OR contains({cell}, 'OTAL') OR contains({cell}, '计') "
        f"THEN {matches(trimmed(cell), '|'.join(LABELS.values()))} END"
        for cell in editor.grid.columns[:LABEL_COLUMNS]
    ]
    found = []
    for row in editor.first(MOST_CANDIDATES, " OR ".join(labelled)):
        for text in row.texts[:LABEL_COLUMNS]:
            kind = _kind_of(text)
            if kind == "subtotal" or (kind in ("total", "named") and text == row.filled[0]):
                found.append(Candidate(row, kind, text))
                break
    return found


def _closing_rows(editor: GridEditor) -> list[Candidate]:
    """Return the last rows that have a summary's label in any column, or no label where every other row has one."""
    rows = editor.tail()
    found: list[Candidate] = []
    while len(rows) > 2 and len(found) < MOST_CLOSING_ROWS:
        row = rows.pop()
        at, label = next(((at, text) for at, text in enumerate(row.texts) if text and not is_value(text)), (0, ""))
        kind = "named" if label.lower() == "all" else _kind_of(label)
        if not label and any(not text and all(each.texts[at] for each in rows) for at, text in enumerate(row.texts)):
            kind = "unlabelled"
        if kind is None or (label and any(each.texts[at] == label for each in rows)):
            break
        found.append(Candidate(row, kind, label))
    return found


def _worth_testing(editor: GridEditor, candidates: list[Candidate]) -> list[Candidate]:
    """Return the candidates without the kinds that fail a trial, as a brand named `Total` in a long table does."""
    if len(candidates) <= TRIAL_CANDIDATES:
        return candidates
    kinds = {each.kind for each in _proven(editor, candidates[:TRIAL_CANDIDATES])}
    counts = Counter(each.kind for each in candidates)
    return [each for each in candidates if each.kind in kinds or counts[each.kind] <= TRIAL_CANDIDATES]


def _proven(editor: GridEditor, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the candidates whose numbers prove them.

    Among many data rows with such a label, a few add up by chance. So a label that fails more often than it
    succeeds is taken for data, as are named totals if hardly any of them succeed.
    """
    numeric = Counter(
        at
        for each in candidates
        for at, text in enumerate(each.row.texts)
        if text != each.label and re.search(r"\d", text)
    )
    if not numeric:
        return []
    from datavet.tables.layout.sums import BlockSums  # It loads NumPy, which most tables do not need.

    group_starts = _possible_group_starts(editor, candidates)
    cuts = [line for each in candidates for line in (each.line, each.line + 1, *group_starts.get(each.line, ()))]
    sums = BlockSums(editor, [at for at, __ in numeric.most_common(MOST_COLUMNS)], cuts)
    proven = _Prover(sums, candidates, group_starts).proven()
    tried, passed = (Counter(each.label for each in some) for some in (candidates, proven))
    named_tried, named_passed = (sum(each.kind == "named" for each in some) for some in (candidates, proven))
    return [
        each
        for each in proven
        if (each.kind == "subtotal" or 2 * passed[each.label] >= tried[each.label])
        and (each.kind != "named" or 4 * named_passed >= named_tried)
    ]


def _possible_group_starts(editor: GridEditor, candidates: Sequence[Candidate]) -> dict[int, list[int]]:
    """Return, by a subtotal's line, where its group may start if the group before it has no subtotal.

    That is any near row for a bare `Subtotal`, and the first row that has the name in a label such as `North total`.
    """
    subtotals = [each for each in candidates if each.kind in ("subtotal", "named")][:MOST_UNMARKED_GROUPS]
    near = {each.line: range(max(1, each.line - LONGEST_UNMARKED_GROUP), each.line) for each in subtotals}
    if not near:
        return {}
    wanted = editor.on_lines({line for lines in near.values() for line in lines})
    names = dict(editor.db.rows(f"SELECT {editor.grid.line}, {trimmed('c0')} FROM grid WHERE {wanted}"))
    return {
        each.line: list(near[each.line][:-1])
        if each.kind == "subtotal"
        else [line for line in near[each.line] if _is_part_of(names.get(line), each.label)][:1]
        for each in subtotals
    }


def _is_part_of(name: str | None, label: str) -> bool:
    return bool(name) and name != label and f" {name} " in f" {label} "


class _Prover:
    """Tests each candidate against the runs of rows that it could sum up."""

    def __init__(self, sums: "BlockSums", candidates: Sequence[Candidate], group_starts: dict[int, list[int]]) -> None:
        self.sums, self.candidates, self.group_starts = sums, candidates, group_starts
        self.blocks = [sums.block(each.line) for each in candidates]

    def proven(self) -> list[Candidate]:
        """Return the candidates that sum up other rows.

        A candidate may be data that a later total includes, or a total that it does not. So three readings are
        tried: only the named ones are data, all that are still unproven are data, and none is.
        """
        found = self._pass({at for at, each in enumerate(self.candidates) if each.kind != "named"}, ())
        found |= self._pass(found, found)
        found |= self._pass(range(len(self.candidates)), found)
        return [self.candidates[at] for at in sorted(found)]

    def _pass(self, not_data: Collection[int], known: Collection[int]) -> set[int]:
        """Return the positions of further candidates that are proven when those at `not_data` are not added."""
        running = self.sums.running([self.blocks[at] for at in not_data])
        found: set[int] = set()
        single_rows: set[int] = set()
        starts = [0]
        for at, (each, block) in enumerate(zip(self.candidates, self.blocks, strict=True)):
            if at not in known:
                above = [0]
                if each.kind != "unlabelled":
                    above += [*starts[-MOST_SIBLINGS:], *map(self.sums.block, self.group_starts.get(each.line, ()))]
                runs = [(start, block) for start in above] + [(block + 1, end) for end in self._ends_below(at)]
                differences = running[[end for __, end in runs]] - running[[start for start, __ in runs]]
                agreements = self.sums.compare(block, differences, mean=each.kind == "mean")
                if any(_proves(each, agreement) for agreement in agreements):
                    found.add(at)
                elif each.kind not in ("mean", "unlabelled") and any(map(_repeats_one_row, agreements)):
                    single_rows.add(at)
            if at in known or at in found or at in single_rows or each.kind == "total" or _is_marked_subtotal(each):
                starts.append(block + 1)
        has_subtotals = any(self.candidates[at].kind in ("subtotal", "named") for at in (*known, *found))
        return found | {at for at in single_rows if has_subtotals or self._names_its_group(self.candidates[at])}

    def _names_its_group(self, candidate: Candidate) -> bool:
        """Whether the label is a bare `Subtotal`, or adds to the name of a row above, as `North total` does."""
        return candidate.kind == "subtotal" or bool(self.group_starts.get(candidate.line))

    def _ends_below(self, at: int) -> list[int]:
        """Return the blocks at which a run could end that a total above it sums up."""
        end_of_table = len(self.sums.starts)
        if _is_marked_subtotal(self.candidates[at]):
            return [self.blocks[at + 1] if at + 1 < len(self.blocks) else end_of_table]
        return [end_of_table] if at == 0 and self.candidates[at].kind == "total" else []


def _proves(candidate: Candidate, agreement: "Agreement") -> bool:
    """Whether enough of the numbers agree. Rates and prices in a row of totals do not add up, so not all need to."""
    if agreement.rows < 2:
        return False
    half_agree = 2 * agreement.agreeing >= agreement.numbers
    if candidate.kind in ("mean", "unlabelled"):
        return half_agree
    return half_agree or candidate.kind != "named" or agreement.digits >= CONVINCING_DIGITS


def _repeats_one_row(agreement: "Agreement") -> bool:
    """Whether the numbers are those of a group of one row, or of zeros. Data repeat too, so this is no proof."""
    return agreement.rows <= 1 and agreement.agreeing == agreement.numbers > 0


def _is_marked_subtotal(candidate: Candidate) -> bool:
    """Whether more than a word in a name marks the row: a bare `Subtotal`, or empty cells beside the label."""
    return candidate.kind == "subtotal" or (candidate.kind == "named" and "" in candidate.row.texts)
