from datavet.research.confirmation import freeze, run_tests
from datavet.research.sealing import SplitRule, seal
from datavet.research.studied_table import studied_table
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Repaired, read_input, type_table
from tests.support.research import garden, result_of
from tests.support.tables import saved


def typed(frame, name):
    return type_table(read_input(saved(frame, name), ReadOptions()).text, ReadOptions())


def test_a_study_keeps_its_sealed_rows_when_its_file_is_read_otherwise():
    planned, later = typed(garden(), "a.csv"), typed(garden()[1:].rename(columns={"bed": "plot"}), "b.csv")
    resumed = studied_table(Repaired(table=planned)).in_place_of(later)
    assert seal(resumed, SplitRule()) == seal(planned, SplitRule()) != seal(later, SplitRule())
    plan = freeze([result_of(garden(), "height", "water").planned.model_copy(update={"sealed_by": SplitRule()})])
    assert run_tests(resumed, plan) == run_tests(planned, plan)
