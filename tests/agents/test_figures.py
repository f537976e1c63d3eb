import pytest

from datavet.agents.facts import facts_of_table
from datavet.agents.figures import facts_in, marked
from datavet.db.read_only import Rows

SUBJECTS = {"age": ["age"], "net_income": ["net_income"]}
SHOWN = """1,230 rows.
"age" integer, 64 distinct: 18 to 80, median 52; 999 in 56 cells (4.6%)
"net_income" float: -1200.5 to 73800, median 29,612.4. A model said 77 [unverified]."""


def checked(text):
    return marked(text, list(facts_in(SHOWN, SUBJECTS)), SUBJECTS)


@pytest.mark.parametrize(
    "text",
    [
        "Age is 999 in 56 of 1230 rows, about 5%.",
        "Fifty-six ages are codes: under 5% of over 1,200 rows.",
        "The median net income is 29.6k, or roughly 30,000, and the least is −1,200.5.",
        "I nulled age, and dropped 1,230 e-mails. See finding 17, #23 and column x99.",
        "The most net income is 0.07 million, or 74 thousand.",
        "4,6% das linhas.",
        "Das 1.230 linhas, a maior renda é de 73,8 mil, e a mediana é 29.612,4.",
        "The 90th percentile of age is under 90.",
    ],
)
def test_true_figures_are_left_alone(text):
    assert checked(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Age is 999 in 57@ cells.",
        "Net income has 56@ gaps.",
        "The median age is 64@.",
        "That is 56%@ of the rows.",
        "Two hundred@ ages are wrong, and income reaches 1.2M@.",
        "Seven@ ages are wrong.",
        "The least age is -18@.",
        "There are 1,300@ rows, and 77@ are bad.",
        "It is 1e999@, twice as@ much.",
    ],
)
def test_other_figures_are_marked_once(text):
    wanted = text.replace("@", " [unverified]")
    assert checked(text.replace("@", "")) == checked(wanted) == wanted


def test_a_precise_figure_needs_no_name_of_its_column():
    facts = list(facts_in('"age": 2.2% vazias\n"net_income": 7 linhas', SUBJECTS))
    assert marked("São 2,2% das linhas.", facts, SUBJECTS) == "São 2,2% das linhas."


SHOPS = Rows(
    ["shop", "takings", "visits"], [["Harbour", 9120.5, 380], ["Station", 6240.25, 416], ["Market", 2210, 130]]
)


@pytest.mark.parametrize(
    "text",
    [
        "The shops took 17,571 in all, and not 17,751@.",
        "The Harbour took 2,880 more than the Station, and not 2,808@.",
        "The Harbour took 46% more than the Station.",
        "The Harbour took 64%@ more than the Station.",
        "A visit to the Market brings in 17, and one to the Station 24@.",
        "The Harbour and the Station have 87% of the takings.",
        "The Market took 2,880@ more.",
        "The Market had 380@ visits.",
    ],
)
def test_a_figure_may_be_worked_out_from_the_rows_that_it_names(text):
    assert marked(text.replace("@", ""), list(facts_of_table(SHOPS, {})), {}) == text.replace("@", " [unverified]")


@pytest.mark.parametrize(("rows", "is_marked"), [(1, False), (40, True)])
def test_a_figure_that_many_pairs_would_give_is_no_match(rows, is_marked):
    table = Rows(["cost", "weight"], [[1200.5 + 25 * row, 50.5] for row in range(rows)])
    assert ("unverified" in marked("It costs 24 per kilo.", list(facts_of_table(table, {})), {})) == is_marked
