"""The docstrings of the public names, and the options that the front ends list."""

import doctest
import inspect
import re
from dataclasses import fields

import pytest
from typer.main import get_command

import datavet
from datavet.options import HELP, Options
from datavet_cli import main
from flows.readiness import readiness as flow
from tests.support.scripted import call

NAMES = [name for name in datavet.__all__ if name != "__version__"]
DEFAULTS = {option.name: option.default for option in fields(Options)} | dict.fromkeys(["accept", "refuse", "related"])


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_has_an_example_that_runs(name, model, monkeypatch):
    monkeypatch.setenv("DATAVET_MODEL", "scripted" if name in ("Answer", "ask", "rerun") else "")
    model.otherwise = call("answer", sql="SELECT count(*) AS orders FROM orders")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(getattr(datavet, name), name, globs={}):
        runner.run(test)
    assert runner.tries > 0
    assert runner.failures == 0


@pytest.mark.parametrize(
    "function",
    [
        datavet.vet,
        datavet.load_recipe,
        datavet.load_suite,
        datavet.Preparer,
        datavet.Result.choose,
        datavet.ask,
        datavet.rerun,
    ],
)
def test_a_docstring_explains_every_parameter(function):
    section = inspect.getdoc(function).partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    assert re.findall(r"^(\w+) : ", section, re.MULTILINE) == [
        name for name in inspect.signature(function).parameters if name != "self"
    ]


@pytest.mark.parametrize(
    ("function", "own", "lacking"),
    [
        (datavet.vet, {"data"}, {"review"}),
        (flow.fn, {"file"}, set()),
        (main.readiness.readiness, {"file", "as_json", "verbose"}, set()),
    ],
)
def test_a_flat_signature_has_the_options_of_the_model(function, own, lacking):
    parameters = inspect.signature(function).parameters
    assert {name: parameter.default for name, parameter in parameters.items() if name not in own} == {
        name: default for name, default in DEFAULTS.items() if name not in lacking
    }


def test_the_command_and_the_form_show_the_model_s_help():
    command = {option.name: option.help for option in get_command(main.app).commands["readiness"].params}
    assert {name: command[name].removesuffix(" May be repeated.") for name in HELP} == HELP
    assert {name: flow.parameters.properties[name]["description"] for name in HELP} == HELP
