"""Learning a run's contract, and putting it in the recipe."""

from datavet.db.database import database
from datavet.db.frame import Frame, open_frame
from datavet.meaning.records import Meaning
from datavet.readiness.checks.kept_baseline import kept_baseline
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.planning.preparation import PreparedTables
from datavet.readiness.split import Split
from datavet.recipes.contract.counting import as_checked
from datavet.recipes.contract.learning.table import Roles, learn_contract
from datavet.recipes.contract.records import Contract
from datavet.recipes.contract.trees import Baseline
from datavet.recipes.features import holds_labels
from datavet.recipes.recipe import Recipe, read_recipe, run_steps, text_with_contract
from datavet.records import Record
from datavet.skipped_parts import SkippedParts
from datavet.storage.blobs import Blob, store_text
from datavet.text.translation import _


class Contracted(Record):
    file: Blob
    """The run's `recipe.json`."""
    skipped_parts: tuple[str, ...] = ()

    def recipe(self) -> Recipe:
        return read_recipe(self.file.path)


class Learned(Record):
    contract: Contract | None
    """As yet without a baseline."""
    skipped_parts: tuple[str, ...] = ()


class Kept(Record):
    baseline: Baseline | None
    skipped_parts: tuple[str, ...] = ()


def contract_of(prepared: PreparedTables, split: Split, evaluation: Evaluation) -> Learned:
    """The contract is learned from all rows, since it fits no feature, and the latest rows say most of later ones.

    They include the rows that a step drops, as a later file does.
    """
    recipe, skipped_parts, contract = prepared.recipe(), SkippedParts(), None
    with database() as db, skipped_parts.on_error(_("Learning the contract")):
        repairs = (step for step in recipe.row_keeping_steps() if step.repairs)
        clean = run_steps(open_frame(db, prepared.source.path), repairs)
        clean = clean if clean.is_long else clean.stored()
        checked = as_checked(recipe, clean)
        contract = learn_contract(checked, _roles(clean, checked, prepared, split, evaluation), evaluation.relations)
    return Learned(contract=contract, skipped_parts=tuple(skipped_parts))


def keep_baseline(prepared: PreparedTables, features: dict[str, Blob], split: Split) -> Kept:
    recipe, skipped_parts, baseline = prepared.recipe(), SkippedParts(), None
    if recipe.target and recipe.features:
        with database() as db, skipped_parts.on_error(_("Keeping the baseline in the contract")):
            baseline = kept_baseline(prepared.open_with_context(db), features["train.parquet"], recipe, split)
    return Kept(baseline=baseline, skipped_parts=tuple(skipped_parts))


def with_contract(prepared: PreparedTables, learned: Learned, kept: Kept) -> Contracted:
    """The recipe with its contract, and the baseline in that."""
    contract = learned.contract and learned.contract.model_copy(update={"baseline": kept.baseline})
    text = text_with_contract(prepared.recipe_file.text(), contract)
    return Contracted(file=store_text(".json", text), skipped_parts=(*learned.skipped_parts, *kept.skipped_parts))


def _roles(clean: Frame, checked: Frame, prepared: PreparedTables, split: Split, evaluation: Evaluation) -> Roles:
    target, masked = split.target, evaluation.masked
    meanings: list[Meaning] = [meaning for meaning in evaluation.meanings if meaning.column in clean.columns]
    coded = [meaning.column for meaning in meanings if holds_labels(meaning) and meaning.column != target.name]
    unmerged = {
        finding.column
        for finding in evaluation.findings
        if finding.kind == "inconsistent_categories" and prepared.outcomes[finding.id].state != "fixed"
    }
    return Roles(
        used=prepared.used,
        target=target.name,
        time=target.time,
        group=target.group,
        identifiers=[meaning.column for meaning in meanings if meaning.role.value == "identifier"],
        personal=[name for name, column in clean.columns.items() if {name, column.origin} & masked],
        coded=[*coded, *([target.name] if target.name and target.task == "classification" else [])],
        as_spelled=[name for name, column in clean.columns.items() if column.origin in unmerged],
        parsed=[name for name, column in clean.columns.items() if checked.columns[name] is not column],
    )
