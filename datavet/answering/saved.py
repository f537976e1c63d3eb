"""An answer with its question, its inputs and the conversation before it, as `answer.json` holds them."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydantic import Field, ValidationError

from datavet.answering.answer import Answer, EarlierAnswer
from datavet.answering.context.opening import without_password
from datavet.answering.context.repairs.precedents import Precedent
from datavet.db.names import unused
from datavet.errors import InputError
from datavet.records import Record, problems
from datavet.storage.files import read_json
from datavet.stored.answers import from_trace
from datavet.tables.databases.address import locate
from datavet.tables.options import ReadOptions
from datavet.text.translation import _

ANSWER_FILE, QUERY_FILE, SCRIPT_FILE = "answer.json", "answer.sql", "answer.py"


class Inputs(Record):
    """Where the data is, and how to read it."""

    paths: tuple[str, ...] = ()
    """No address has its password. In a file, a relative path starts at that file's folder."""
    reading: ReadOptions = ReadOptions()
    read: tuple[str, ...] = ()

    def after(self, earlier: "Inputs") -> "Inputs":
        """Return these inputs, with the earlier ones wherever these say nothing."""
        reading = earlier.reading.model_copy(update=self.reading.model_dump(exclude_none=True))
        return Inputs(paths=self.paths or earlier.paths, reading=reading, read=(*earlier.read, *self.read))

    def starting_at(self, folder: Path) -> "Inputs":
        """Return the inputs with absolute paths, and addresses without passwords."""
        places = (without_password(locate(path)) for path in self.paths)
        paths = (str((folder / place).absolute() if isinstance(place, Path) else place) for place in places)
        return self.model_copy(update={"paths": tuple(paths)})


class SavedAnswer(Record):
    question: str
    answer: Answer
    earlier: tuple[EarlierAnswer, ...] = ()
    inputs: Inputs = Inputs()
    hashes: dict[str, str] = {}
    sources_key: str = ""
    reading: dict[str, ReadOptions] = {}
    """The options with which each file was read, if it had any."""
    folder: str = ""
    """The name of the only folder, after which its like files' table is named."""
    tables: tuple[Precedent, ...] = ()
    """Those that the code names, as they were."""
    precedents: tuple[Precedent, ...] = ()
    """The earlier tables that they were read by."""
    runs: dict[str, str] = {}
    """For each table that had a readiness run's repairs, that run's folder."""
    model: str = ""
    made: str = Field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    forced: bool = False
    masked: tuple[str, ...] = ()
    may_be_personal: bool = True
    unmask: tuple[str, ...] = ("all",)
    cached: bool = False
    is_rerun: bool = False

    def conversation(self, taken: Sequence[str]) -> tuple[EarlierAnswer, ...]:
        """Return the earlier answers and then this one, whose table gets a name that is not `taken`."""
        names = {name.lower() for name in (*taken, *(turn.name for turn in self.earlier))}
        latest = EarlierAnswer(
            name=unused(f"result_{len(self.earlier) + 1}", names, "_"),
            question=self.question,
            answer=self.answer,
            sources_key=self.sources_key,
            may_be_personal=self.may_be_personal,
            unmask=self.unmask,
        )
        return (*self.earlier, latest)


def read_answer(folder: Path) -> SavedAnswer:
    """Return the answer in the folder of an `ask` or a `rerun`. Raises `InputError` if it holds none."""
    path = folder / ANSWER_FILE
    if path.exists():
        content = read_json(path, "answer")
    else:
        run = read_json(folder / "run.json", "run") if (folder / "run.json").is_file() else {}
        if run.get("job") != "ask":
            raise InputError(
                _("{path} is not the folder of an answer. Name one that `datavet ask` wrote.", path=folder)
            )
        if run.get("status") != "completed":
            raise InputError(_("The run in {path} failed, so it has no answer.", path=folder))
        content = from_trace(read_json(path := folder / "trace.json"), run, path)
    try:
        saved = SavedAnswer.model_validate(content)
    except ValidationError as error:
        raise InputError(_("{path} is damaged: {problems}.", path=path, problems=problems(error))) from None
    return saved.model_copy(update={"inputs": saved.inputs.starting_at(folder)})
