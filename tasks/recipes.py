"""The tasks that apply a recipe, and that have Great Expectations confirm a validation."""

from datavet.recipes import apply
from datavet.recipes.suite import confirmation, gx_worker
from datavet.storage.blobs import Blob
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, SourceFile
from datavet.text.translation import N_
from tasks.caching import cached_task


@cached_task(N_("Applying the recipe"))
def apply_recipe(
    recipe: SourceFile, suite: SourceFile, source: Input, options: ReadOptions, suffix: apply.Suffix
) -> apply.Replayed:
    # This task runs only if it is not cached, and then the confirmation will most likely have to run too.
    gx_worker.warm_up()
    return apply.replay(recipe.path, suite.path, source, options, suffix)


@cached_task(N_("Validating with Great Expectations"))
def confirm(counts: tuple[Blob, ...]) -> confirmation.Confirmation:
    return confirmation.confirm(counts)
