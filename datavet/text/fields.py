"""The type of a record's field that may hold a `Message`."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from datavet.text.messages import from_json, to_json

Text = Annotated[str, PlainValidator(from_json), PlainSerializer(to_json, when_used="json")]
"""A `str` field would drop a message's settings. This one keeps them, in memory and in JSON."""
