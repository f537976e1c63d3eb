"""What the analyst's tools work on."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from datavet.agents.agent import Agent
from datavet.agents.evidence import SecondChance
from datavet.agents.runner import Supervision
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Transcript
from datavet.answering.answer import Answer, Table
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.answering.in_place.workspace import CatalogWorkspace
from datavet.answering.masks.view import View
from datavet.db.read_only import Rows
from datavet.errors import Refusal, suggestion


@dataclass
class AnalystToolContext:
    """The question, its files and the analyst's progress, as each of its tools gets them."""

    question: str
    sources: Sources
    view: View
    workspace: Workspace
    extractor: Agent
    supervision: Supervision
    deadline: float
    transcript: Transcript | None = None
    doubted_answer: Answer | None = None
    """The answer that the verifier sent back."""
    answer_with_faulty_prose: Answer | None = None
    second_chance: SecondChance = field(default_factory=SecondChance)
    earlier_results: dict[str, Table] = field(default_factory=dict)
    """By the names of the tables that hold them."""
    _texts: dict[str, str] = field(default_factory=dict)

    @property
    def context_map(self) -> ContextMap:
        return self.view.context_map

    def raw_query(self, sql: str, most_rows: int) -> Rows:
        """Return the rows of a query in which a plain name means the unrepaired table."""
        assert isinstance(self.workspace, CatalogWorkspace)
        return self.workspace.raw_query(sql, most_rows)

    def resolve_file(self, path: str) -> str:
        """Return the name of the file that a path means. The end of a path is enough if only one file matches."""
        wanted = PurePosixPath(path.replace("\\", "/")).as_posix()
        for name in (wanted, wanted.removeprefix("context/")):
            if name in self.sources.paths:
                return name
        if len(alike := [input_path for input_path in self.sources.paths if input_path.endswith(f"/{wanted}")]) == 1:
            return alike[0]
        raise Refusal(
            self.context_map.unread.get(wanted) or f"There is no file {path!r}. {suggestion(path, self.sources.paths)}"
        )

    def resolve_path(self, path: str) -> Path:
        """Return where the file that a path means is on disk, or its masked copy."""
        if (file := self.resolve_file(path)) in self.view.closed:
            why = self.context_map.unread.get(file, "Query its tables.")
            raise Refusal(f"{file} cannot be opened, since it may hold personal data. {why}")
        return self.view.files[file]

    def document_text(self, file: str) -> str | None:
        """Return a document's text, or None if the file is not a document."""
        if file not in self._texts and (
            found := [document for document in self.context_map.documents if document.file == file]
        ):
            self._texts[file] = found[0].text.text()
        return self._texts.get(file)
