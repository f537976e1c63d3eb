"""The base of every research agent's result."""

from datavet.records import Record
from datavet.storage.blobs import Blob


class AgentOutput(Record):
    """The result of one run of an agent. Rules leave no transcript."""

    transcript: Blob | None = None
