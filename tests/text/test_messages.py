"""A message is worded for its front end, and keeps its settings wherever it goes."""

import pickle

import pytest

from datavet.errors import InputError, UnreadableFile
from datavet.records import Record
from datavet.text.fields import Text
from datavet.text.front_ends import FrontEnd, use_front_end
from datavet.text.messages import joined, settings_of
from datavet.text.translation import _, use_language

FORM = FrontEnd({"sheet": "Sheet", "hypotheses": "Yours", "group": "Subject"}, commands={"readiness": "Readiness"})
TEMPLATE = "{cell} is odd. Set --sheet, give --hypotheses FILE or --search, or use `datavet readiness`."


class Note(Record):
    text: Text


def test_the_command_line_keeps_its_spelling():
    assert _(TEMPLATE, cell="a") == TEMPLATE.format(cell="a")


@pytest.mark.parametrize("cell", ["--group", "it's --group", "`datavet readiness`", "{option}"])
def test_a_front_end_words_the_template_and_never_a_cell(cell):
    with use_front_end(FORM):
        message = _(TEMPLATE, cell=cell)
    assert message == f"{cell} is odd. Set “Sheet”, give “Yours” or --search, or use “Readiness”."
    assert settings_of(message) == ("sheet", "hypotheses", "search")


def test_a_setting_that_varies_is_worded_and_its_value_is_not():
    with use_front_end(FORM), use_language("pt-BR"):
        message = _("With {option}", option="--group --sheet")
    assert (message, settings_of(message)) == ("Com “Sujeito” = --sheet", ("group",))


def test_settings_outlast_joins_errors_and_other_messages():
    advice = _("Set --sheet.")
    error = UnreadableFile("a.xlsx", str(InputError("It is empty. " + advice)))
    for carrier in (advice + " Or not.", joined(["A.", None, advice]), error, _("Note: {note}", note=error)):
        assert settings_of(carrier) == ("sheet",)
    assert settings_of("Set --sheet.", InputError("Set --sheet.")) == ()


def test_settings_outlast_storage_and_other_text_is_stored_as_it_is():
    note = Note(text=_("Set --sheet."))
    for copy in (note, Note.model_validate_json(note.model_dump_json()), pickle.loads(pickle.dumps(note))):
        assert (copy.text, settings_of(copy.text)) == ("Set --sheet.", ("sheet",))
    assert Note(text=_("It is empty.")).model_dump(mode="json") == {"text": "It is empty."}
    with pytest.raises(ValueError, match="expected text"):
        Note(text=3)
