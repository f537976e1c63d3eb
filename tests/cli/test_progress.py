"""The terminal's lines of progress."""

import logging

from datavet.system.progress import advance, part, stage
from datavet_cli.console import progress


def test_a_line_shows_the_share_of_its_own_stage(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    logger = logging.getLogger("datavet.progress")
    monkeypatch.setattr(logger, "handlers", [handler := progress._Lines()])
    monkeypatch.setattr(logger, "disabled", False)
    logger.setLevel(logging.INFO)
    logger.info("Validating")
    with stage("Scoring"):
        advance(9, 10)
    with stage("Validating"), part(2, 2), part(2, 5):
        advance(1, 2)
    handler.flush()
    assert capsys.readouterr().err == "  Validating 50% 60% 65%\n"
