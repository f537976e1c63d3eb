"""Changing a run's own rules from the page."""

from collections.abc import Callable
from pathlib import Path

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.db.names import LINE
from datavet.db.sql import parquet_source
from datavet.recipes.recipe import read_recipe
from datavet.recipes.user_rules import UserRules
from datavet.recipes.user_rules_file import typed_rule, write_user_rules
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload


def change_rules(folder: Path, change: Callable[[UserRules], UserRules]) -> None:
    """Change the run folder's choices. If the page made that run, the next run on its file gets the change too."""
    write_user_rules(folder / "choices.yaml", change(read_recipe(folder).user))
    if (run := PageRun(folder.parent)).out == folder and run.file:
        upload = Upload(run.file.parent)
        upload.choose(upload.choices.model_copy(update={"user": change(upload.choices.user)}))


def add_rule(folder: Path, text: str) -> str | None:
    """Return how the run's own table breaks the new rule, if it does. Raises `InputError` for a wrong rule."""
    rule, contract = typed_rule(text), read_recipe(folder).contract
    breach = None
    if (table := folder / "clean.parquet").exists():
        with database() as db:
            clean = frame_of(db, f"(SELECT row_number() OVER () AS {LINE}, * FROM {parquet_source(table)})")
            breach = rule.breach(clean, rule.columns_in(clean, contract.clock if contract else None))
    change_rules(folder, lambda user: user.joined(UserRules(rules=(rule,))))
    return breach.evidence if breach else None


def ignore(folder: Path, key: str) -> None:
    change_rules(folder, lambda user: user.joined(UserRules(ignore=(key,))))


def remove(folder: Path, entry: object) -> None:
    """Remove a rule, or the key of an ignored alarm."""

    def without(user: UserRules) -> UserRules:
        kept = {name: tuple(other for other in getattr(user, name) if other != entry) for name in ("rules", "ignore")}
        return user.model_copy(update=kept)

    change_rules(folder, without)
