"""The tasks that apply a recipe, and that have Great Expectations confirm a validation."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from datavet.errors import InputError
from datavet.recipes import apply
from datavet.recipes.apply import Judged, PreparedPart
from datavet.recipes.contract.alarms import Alarm
from datavet.recipes.later_related import clean_related
from datavet.recipes.recipe import Recipe, unpickled_recipe
from datavet.recipes.related_tables import RelatedFiles
from datavet.recipes.suite import confirmation
from datavet.recipes.suite.gx_calls import GREAT_EXPECTATIONS
from datavet.recipes.suite.whole_table import Expectation
from datavet.recipes.user_rules import UserRules
from datavet.records import Record
from datavet.storage.blobs import Blob, blobs_kept_in
from datavet.system.progress import stage
from datavet.tables.folders import Part
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, Written
from datavet.text.translation import N_, _
from tasks.caching import RETRY_DELAYS, cached_task, should_retry
from tasks.reporting import values_withheld

NOT_SHARED = N_("A worker cannot see {path}. Workers must share the input and the cache, at the same paths.")


class PartResult(Record):
    """Prefect would not tell a result of None from one that is not cached."""

    prepared: PreparedPart | None


@cached_task(N_("Repairing the related tables"))
def repair_related(recipe: Recipe, inputs: dict[str, Input]) -> RelatedFiles:
    return clean_related(recipe, inputs)


@cached_task(N_("Applying the recipe"))
def apply_recipe(
    recipe: Recipe, suite: list[Expectation], source: Input, options: ReadOptions, related: RelatedFiles
) -> PreparedPart:
    # This task runs only if it is not cached, and then the confirmation will most likely have to run too.
    GREAT_EXPECTATIONS.warm_up()
    return apply.prepare(recipe, suite, source, options, related, with_sample=True)


@cached_task(N_("Applying the recipe to each file"))
def apply_to_part(
    recipe_json: str,
    user: UserRules,
    suite: list[Expectation],
    part: Part,
    options: ReadOptions,
    related: RelatedFiles,
    store: Path,
) -> PartResult:
    """It may run on another machine. Its files go to `store`, where the flow looks for them.

    The recipe comes as text, which Prefect sends on without walking through it. `user` knows each rule's line.
    """
    recipe = unpickled_recipe(recipe_json).model_copy(update={"user": user})
    if unseen := [path for path in (part.source.path, store) if not path.exists()]:
        raise InputError(_(NOT_SHARED, path=unseen[0]))
    # The flow tells how many parts are done, so this one's own progress goes unheard.
    with blobs_kept_in(store), stage(part.name):
        return PartResult(prepared=apply.prepare_from_folder(recipe, suite, part, options, related))


@task(
    name="judge",
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_DELAYS),
    retry_delay_seconds=RETRY_DELAYS,
    retry_condition_fn=should_retry,
)
def judge(recipe: Recipe, suite: list[Expectation], parts: tuple[PreparedPart, ...], further: list[Alarm]) -> Judged:
    """It is never cached, since a rule such as `fresh` depends on the day."""
    with values_withheld():
        return apply.judge_parts(recipe, suite, parts, further)


@cached_task(N_("Writing the output"))
def write_output(outputs: tuple[Blob, ...], suffix: apply.Suffix) -> Written:
    return apply.joined_output(outputs, suffix)


@cached_task(N_("Validating with Great Expectations"))
def confirm(counts: tuple[Blob, ...]) -> confirmation.Confirmation:
    return confirmation.confirm(counts)
