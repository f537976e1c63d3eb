"""Great Expectations in a process of its own."""

import subprocess
import sys

SCRIPT = """
import sys
from datavet.recipes.suite import gx_calls

expectation = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "a", "max_value": 2}}
for _ in range(2):
    print(gx_calls.validate({"a": [1, 5, None]}, [expectation], True)[0]["partial_unexpected_list"])
    [worker] = gx_calls._workers.values()
    worker.kill()
    worker.wait()
print("great_expectations" in sys.modules)
"""


def test_it_answers_and_is_replaced_once_it_has_died():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["[5]", "[5]", "False"]
