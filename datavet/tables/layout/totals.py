"""Finding totals, subtotals and statistics. A label makes a row an offer, and its numbers may prove it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from datavet.db.sql import literal, trimmed
from datavet.tables.layout.candidates import MOST_CANDIDATES, TOTALS, Candidate, closing_rows, kind_of, labelled_rows
from datavet.tables.layout.cell_kinds import is_name
from datavet.tables.layout.grid import Row, lines_named
from datavet.tables.layout.grid_editor import GridEditor
from datavet.tables.layout.sizes import FEW_ROWS, MANY_ROWS, MOST_COLUMNS, is_near_the_sum
from datavet.tables.layout.summary_rows import Role
from datavet.tables.layout.unproven import worth_offering
from datavet.text.formatting import examples
from datavet.text.translation import _

if TYPE_CHECKING:
    from datavet.tables.layout.sums import Agreement, BlockSums

TRIAL_CANDIDATES = 500
MOST_SIBLINGS = 100
"""How many subtotals one total of the next level may span. A grand total spans any number."""
LONGEST_UNMARKED_GROUP = 50
MOST_UNMARKED_GROUPS = 500
CONVINCING_DIGITS = 4
MOST_NAMED_IN_A_NOTE = 10
DIGITS_BEYOND_CHANCE = 7


def remove_totals(editor: GridEditor) -> None:
    """Delete the rows that are proven to sum up others, offer those that may, and note those that only sound so."""
    tail = editor.tail()
    candidates = _candidates(editor, tail)
    if not candidates:
        return
    adding_up = _adding_up(editor, _worth_testing(editor, candidates))
    proven = _beyond_chance(adding_up, candidates)
    removed = {candidate.line for candidate in proven}
    unproven = [candidate for candidate in candidates if candidate.line not in removed]
    offered = worth_offering(unproven, adding_up, tail)
    for role in ("subtotal", "total", "statistic"):
        editor.remove([candidate.row for candidate in proven if _role(candidate) == role], role)
        editor.offer([candidate.row for candidate in offered if _role(candidate) == role], role)
    accounted = {candidate.line for candidate in (*adding_up, *offered)}
    left = [candidate for candidate in unproven if candidate.kind in TOTALS and candidate.line not in accounted]
    few_named = sum(candidate.kind == "named" for candidate in left) <= MOST_NAMED_IN_A_NOTE
    if kept := [candidate for candidate in left if candidate.kind != "named" or few_named]:
        editor.notes.append(
            _(
                "Kept a row labelled as a total on {lines}, since its numbers do not add up: {texts}. "
                "If it is a total, leave it out of any sum.",
                lines=lines_named([candidate.line for candidate in kept]),
                texts=examples(dict.fromkeys(candidate.label for candidate in kept), 2),
            )
        )


def _role(candidate: Candidate) -> Role:
    if candidate.kind in ("mean", "statistic", "trailing"):
        return "statistic"
    return "subtotal" if candidate.kind in ("subtotal", "named") else "total"


def _beyond_chance(adding_up: Sequence[Candidate], candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the rows that add up where coincidence cannot explain it. Labelled sums bear each other out."""
    labelled = sum(candidate.kind in TOTALS for candidate in adding_up)
    proven = [
        candidate
        for candidate in adding_up
        if (candidate.kind in TOTALS and (labelled > 1 or not candidate.agreements))
        or any(_rules_out_chance(candidate, agreement) for agreement in candidate.agreements)
    ]
    # Data may well lie at the mean, so only a proven total above it proves one. A block of statistics is one offer.
    if any(total.closes for total in proven) and all(other.kind != "statistic" for other in candidates):
        proven += [candidate for candidate in adding_up if candidate.kind == "mean"]
    return proven


def _rules_out_chance(candidate: Candidate, agreement: "Agreement") -> bool:
    """Whether a label, the number of rows added up and the digits that agree leave no room for a coincidence."""
    is_long = agreement.rows > FEW_ROWS
    if candidate.kind in ("total", "subtotal"):
        return is_long or agreement.agreeing == agreement.numbers or agreement.digits > 1
    if candidate.kind == "named":
        return is_long or agreement.digits > CONVINCING_DIGITS or _is_marked_subtotal(candidate)
    if candidate.kind == "mean":
        return False
    has_many_digits = agreement.rows >= FEW_ROWS and agreement.digits >= DIGITS_BEYOND_CHANCE
    return has_many_digits or (agreement.rows >= MANY_ROWS and agreement.digits > 1)


def _candidates(editor: GridEditor, tail: Sequence[Row]) -> list[Candidate]:
    """Return the rows that may be totals, in order."""
    found = {
        candidate.line: candidate
        for candidate in (*_totals_of_groups(editor, tail), *labelled_rows(editor), *closing_rows(tail))
    }
    return [found[line] for line in sorted(found)]


def _totals_of_groups(editor: GridEditor, tail: Sequence[Row]) -> list[Candidate]:
    """Return the rows with the last row's label, in whatever language, if it recurs and they all add up."""
    label = tail[-1].texts[0] if tail else ""
    earlier = [at for at, row in enumerate(tail[:-1]) if row.cells[0].strip() == label]
    if not earlier or not is_name(label) or "total" in label.lower():
        return []
    if kind_of(label) != "total" and not is_near_the_sum(tail[-1], tail[earlier[-1] + 1 : -1]):
        return []
    rows = editor.first(MOST_CANDIDATES, f"{trimmed('c0')} = {literal(label)}")
    candidates = [Candidate(row, "total", label) for row in rows]
    trial = candidates[:TRIAL_CANDIDATES]
    return candidates if kind_of(label) == "total" or len(_adding_up(editor, trial)) == len(trial) else []


def _worth_testing(editor: GridEditor, candidates: list[Candidate]) -> list[Candidate]:
    """Return the candidates without the kinds that fail a trial, as a brand named `Total` in a long table does."""
    if len(candidates) <= TRIAL_CANDIDATES:
        return candidates
    kinds = {candidate.kind for candidate in _adding_up(editor, candidates[:TRIAL_CANDIDATES])}
    counts = Counter(candidate.kind for candidate in candidates)
    return [
        candidate for candidate in candidates if candidate.kind in kinds or counts[candidate.kind] <= TRIAL_CANDIDATES
    ]


def _adding_up(editor: GridEditor, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the candidates whose numbers add up, each with its agreements.

    Among many data rows with such a label, a few add up by chance. So a label that fails more often than it
    succeeds is taken for data, as are named totals if hardly any of them succeed.
    """
    numeric = Counter(
        at
        for candidate in candidates
        for at, text in enumerate(candidate.row.texts)
        if text != candidate.label and re.search(r"\d", text)
    )
    if not numeric:
        return []
    from datavet.tables.layout.sums import BlockSums  # It loads NumPy, which most tables do not need.

    group_starts = _possible_group_starts(editor, candidates)
    cuts = [
        line
        for candidate in candidates
        for line in (candidate.line, candidate.line + 1, *group_starts.get(candidate.line, ()))
    ]
    sums = BlockSums(editor, [at for at, __ in numeric.most_common(MOST_COLUMNS)], cuts)
    proven = _Prover(sums, candidates, group_starts).proven()
    tried, passed = (Counter(candidate.label for candidate in some) for some in (candidates, proven))
    named_tried, named_passed = (sum(candidate.kind == "named" for candidate in some) for some in (candidates, proven))
    return [
        candidate
        for candidate in proven
        if (candidate.kind == "subtotal" or 2 * passed[candidate.label] >= tried[candidate.label])
        and (candidate.kind != "named" or 4 * named_passed >= named_tried)
    ]


def _possible_group_starts(editor: GridEditor, candidates: Sequence[Candidate]) -> dict[int, list[int]]:
    """Return, by a subtotal's line, where its group may start if the group before it has no subtotal.

    That is any near row for a bare `Subtotal`, and the first row that has the name in a label such as `North total`.
    """
    subtotals = [candidate for candidate in candidates if candidate.kind in ("subtotal", "named")][
        :MOST_UNMARKED_GROUPS
    ]
    near = {
        subtotal.line: range(max(1, subtotal.line - LONGEST_UNMARKED_GROUP), subtotal.line) for subtotal in subtotals
    }
    if not near:
        return {}
    wanted = editor.on_lines({line for lines in near.values() for line in lines})
    names = dict(editor.db.rows(f"SELECT {editor.grid.line}, {trimmed('c0')} FROM grid WHERE {wanted}"))
    return {
        subtotal.line: list(near[subtotal.line][:-1])
        if subtotal.kind == "subtotal"
        else [line for line in near[subtotal.line] if _is_part_of(names.get(line), subtotal.label)][:1]
        for subtotal in subtotals
    }


def _is_part_of(name: str | None, label: str) -> bool:
    return bool(name) and name != label and f" {name} " in f" {label} "


class _Prover:
    """Tests each candidate against the runs of rows that it could sum up."""

    def __init__(self, sums: "BlockSums", candidates: Sequence[Candidate], group_starts: dict[int, list[int]]) -> None:
        self.sums, self.candidates, self.group_starts = sums, candidates, group_starts
        self.blocks = [sums.block(candidate.line) for candidate in candidates]
        self.agreements: dict[int, list[Agreement]] = {}

    def proven(self) -> list[Candidate]:
        """Return the candidates that sum up other rows.

        A candidate may be data that a later total includes, or a total that it does not. So three readings are
        tried: only the named ones are data, all that are still unproven are data, and none is.
        """
        found = self._pass({at for at, candidate in enumerate(self.candidates) if candidate.kind != "named"}, ())
        found |= self._pass(found, found)
        found |= self._pass(range(len(self.candidates)), found)
        return [replace(self.candidates[at], agreements=self.agreements.get(at, ())) for at in sorted(found)]

    def _pass(self, not_data: Collection[int], known: Collection[int]) -> set[int]:
        """Return the positions of further candidates that are proven when those at `not_data` are not added."""
        running = self.sums.running([self.blocks[at] for at in not_data])
        found: set[int] = set()
        single_rows: set[int] = set()
        starts = [0]
        for at, (candidate, block) in enumerate(zip(self.candidates, self.blocks, strict=True)):
            if at not in known and candidate.kind not in ("statistic", "trailing"):
                above = [0]
                if candidate.kind not in ("unlabelled", "outsized"):
                    above += [
                        *starts[-MOST_SIBLINGS:],
                        *map(self.sums.block, self.group_starts.get(candidate.line, ())),
                    ]
                runs = [(start, block) for start in above] + [(block + 1, end) for end in self._ends_below(at)]
                differences = running[[end for __, end in runs]] - running[[start for start, __ in runs]]
                agreements = self.sums.compare(block, differences, mean=candidate.kind == "mean")
                if adding_up := [agreement for agreement in agreements if _adds_up(candidate, agreement)]:
                    found.add(at)
                    self.agreements[at] = adding_up
                elif candidate.kind in TOTALS and any(map(_repeats_one_row, agreements)):
                    single_rows.add(at)
            if (
                at in known
                or at in found
                or at in single_rows
                or candidate.kind == "total"
                or _is_marked_subtotal(candidate)
            ):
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


def _adds_up(candidate: Candidate, agreement: "Agreement") -> bool:
    """Whether enough of the numbers agree. Rates and prices in a row of totals do not add up, so not all need to."""
    if agreement.rows < 2:
        return False
    half_agree = 2 * agreement.agreeing >= agreement.numbers
    if candidate.kind not in TOTALS:
        return half_agree
    return half_agree or candidate.kind != "named" or agreement.digits >= CONVINCING_DIGITS


def _repeats_one_row(agreement: "Agreement") -> bool:
    """Whether the numbers are those of a group of one row, or of zeros. Data repeat too, so this is no proof."""
    return agreement.rows <= 1 and agreement.agreeing == agreement.numbers > 0


def _is_marked_subtotal(candidate: Candidate) -> bool:
    """Whether more than a word in a name marks the row: a bare `Subtotal`, or empty cells beside the label."""
    return candidate.kind == "subtotal" or (candidate.kind == "named" and "" in candidate.row.texts)
