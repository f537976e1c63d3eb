"""The base of every value that is stored or passed between tasks."""

from pydantic import BaseModel, ConfigDict, ValidationError

Scalar = bool | int | float | str | None


class Record(BaseModel):
    """An immutable model that refuses unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def problems(error: ValidationError) -> str:
    """Return the first validation errors on one line. The input is left out, since it may be secret."""
    found = error.errors(include_url=False, include_input=False)
    parts = [(".".join(map(str, entry["loc"])), entry["msg"].removeprefix("Value error, ")) for entry in found]
    return "; ".join(f"{where}: {what}" if where else what for where, what in parts[:6])
