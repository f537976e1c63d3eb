"""The limits of `tool_limits.yaml`."""

from pydantic import PositiveFloat, PositiveInt

from datavet.configuration import read_yaml, validated
from datavet.records import Record

MEBIBYTE = 2**20


class Execution(Record):
    timeout_seconds: PositiveFloat = 60
    progress_timeout_seconds: PositiveFloat | None = None
    max_memory_mb: PositiveInt = 2_048
    max_output_chars: PositiveInt = 50_000
    blocked_patterns: tuple[str, ...] = ()


class FileOperations(Record):
    max_read_bytes: PositiveInt = 5 * MEBIBYTE
    max_read_lines: PositiveInt = 10_000
    max_write_bytes: PositiveInt = 100 * MEBIBYTE
    max_folder_bytes: PositiveInt = 1_024 * MEBIBYTE
    allowed_extensions: tuple[str, ...] = ()
    blocked_paths: tuple[str, ...] = ()
    """Accepted, and never needed: every path outside the agent's own folder is blocked."""


class ToolLimits(Record):
    execution: Execution = Execution()
    file_operations: FileOperations = FileOperations()
    enable_security_scan: bool = True
    enable_write_validation: bool = True


def tool_limits() -> ToolLimits:
    """Return the limits from `tool_limits.yaml`, with defaults for those that it leaves out."""
    content, path = read_yaml("tool_limits.yaml")
    sections = {
        key: validated(model, content.get(key), f"{path}, under {key}")
        for key, model in (("execution", Execution), ("file_operations", FileOperations))
    }
    return validated(ToolLimits, content | sections, path)
