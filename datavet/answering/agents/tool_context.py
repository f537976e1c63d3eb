"""What the analyst's tools work on."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from datavet.agents.agent import Agent
from datavet.agents.runner import Supervision
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Transcript
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.errors import Refusal, suggestion
from datavet.records import Record, Scalar


class Answer(Record):
    columns: tuple[str, ...] = ()
    rows: list[list[Scalar]] = []
    source: str
    """`sql`, `variable`, `typed`, or `none` if the data cannot answer the question."""
    code: str = ""
    """The query, or the Python that ran."""
    reason: str = ""
    ungrounded: bool = False
    """Some typed values occur in nothing that the agent saw."""
    doubts: tuple[str, ...] = ()
    """What the verifier still finds."""


@dataclass
class Desk:
    sources: Sources
    map: ContextMap
    workspace: Workspace
    extractor: Agent
    supervision: Supervision
    transcript: Transcript | None = None
    questioned: Answer | None = None
    """The answer that the verifier sent back."""
    _texts: dict[str, str] = field(default_factory=dict)

    def file(self, path: str) -> str:
        """The file meant by a path, also if that is only its last part."""
        wanted = PurePosixPath(path.replace("\\", "/")).as_posix()
        for name in (wanted, wanted.removeprefix("context/")):
            if name in self.sources.paths:
                return name
        if len(alike := [each for each in self.sources.paths if each.endswith(f"/{wanted}")]) == 1:
            return alike[0]
        raise Refusal(
            self.map.unread.get(wanted) or f"There is no file {path!r}. {suggestion(path, self.sources.paths)}"
        )

    def path(self, path: str) -> Path:
        return self.sources.paths[self.file(path)]

    def document(self, file: str) -> str | None:
        if file not in self._texts and (found := [each for each in self.map.documents if each.file == file]):
            self._texts[file] = found[0].text.text()
        return self._texts.get(file)
