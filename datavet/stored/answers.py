"""Answers from before `answer.json`, whose folders have only `trace.json` and `run.json`."""

import json
import re
from typing import Any

from datavet.errors import InputError
from datavet.text.translation import _

Content = dict[str, Any]
CODE_TOOLS = ("execute_python", "run_skill_script", "create_document", "edit_document")
STAND_IN = re.compile(r"pii_[a-z]+_[a-z]{12}")


def from_trace(trace: Content, run: Content, source: object) -> Content:
    """Return the content of `answer.json`. Such a folder does not say where its files were."""
    try:
        provenance = trace["provenance"]
        kept = {name: provenance[name] for name in ("source", "code", "reason", "ungrounded", "doubts")}
        return {
            "question": trace["question"],
            "answer": {**(trace["answer"] or {}), **kept, "method": _method(trace["steps"], provenance)},
            "hashes": {given["name"]: given["sha256"] for given in run["inputs"]},
            "model": run["decided_by"]["analyst_agent"],
            "made": run["started"],
            "forced": provenance["forced"],
            "masked": run.get("masked", ()),
        }
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(_("{path} is damaged: {problems}.", path=source, problems=repr(error))) from None


def _method(calls: list[Content], provenance: Content) -> Content:
    """The steps are as the model wrote them, with any stand-ins, and an extracted table's rows were not kept."""
    if provenance["source"] not in ("sql", "variable"):
        return {}
    steps = [
        {"tool": call["action"], "arguments": call["action_input"], "ok": call["ok"]}
        for call in calls
        if call["action"] in CODE_TOOLS or (call["action"] == "save_table" and call["ok"])
    ]
    variables = [call["action_input"].get("variable") for call in calls if call["action"] == "answer"]
    variable = [*filter(None, variables)][-1] if provenance["source"] == "variable" else ""

    def is_read(made: Content, code: str) -> bool:
        return bool(re.search(rf"(?i)(?<!\w){re.escape(made['name'].strip())}(?!\w)", code))

    saved = [step["arguments"] for step in steps if step["tool"] == "save_table"]
    if not variable and not any(is_read(table, provenance["code"]) for table in saved):
        steps = []
    code = " ".join([provenance["code"], *(str(step["arguments"].get("code", "")) for step in steps)])
    extracted = (call["action_input"] for call in calls if call["action"] == "extract_table" and call["ok"])
    obstacle = "stand-ins" if STAND_IN.search(json.dumps(steps)) else None
    obstacle = "extraction" if any(is_read(table, code) for table in extracted) else obstacle
    return {"steps": steps, "variable": variable, "obstacle": obstacle}
