from datavet.text.options import settings_in, worded

MESSAGE = "The file's '--sheet' could be read in two ways. Set --date-order, or give --hypotheses FILE or --search."


def test_a_message_carries_its_settings_and_a_cell_names_none():
    assert settings_in(MESSAGE) == ["date_order", "hypotheses", "search"]
    assert worded(MESSAGE, {"sheet": "S", "date_order": "D", "hypotheses": "H"}) == (
        "The file's '--sheet' could be read in two ways. Set D, or give H or --search."
    )
