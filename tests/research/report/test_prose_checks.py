import pytest

from datavet.research.literature.works import Work
from datavet.research.report.citations import citation_texts, fill_citations
from datavet.research.report.prose_checks import prose_faults
from datavet.research.team_state import TeamState
from tests.support.research import garden, results_of

RESULTS = results_of(
    garden(),
    {"outcome": "height", "exposure": "water", "adjust_for": ["bed"]},
    {"outcome": "height", "exposure": "noise"},
)
ESTIMATE = RESULTS[0].found.adjusted.estimate
STATE = TeamState(
    works=(
        Work(
            id="W1",
            title="Wet",
            url="https://a.example",
            authors=("A. Lovelace",),
            year=2001,
            abstract="Growth of 37%.",
        ),
        Work(id="W2", title="Dry", url="https://b.example", retracted=True),
    )
)


@pytest.mark.parametrize(
    "text",
    [
        "Height rises with water {{H1}}. The data cannot tell whether noise matters {{H2}}.",
        f"The slope was {ESTIMATE:.2f} in 200 plants (p < 0.001), with a 95% interval of {{{{H1.ci}}}}.",
        "There was no significant association between height and noise.",
        "1 of 2 hypotheses was supported. This does not show that water causes growth.",
        "Lovelace (2001) reports growth of 37% [@W1]. A retracted study disagrees [@W2].",
        "Height was greater with water {{H1}}, and the result for noise was inconclusive.",
        "More data are needed to settle H2. The interval {{H2.ci}} covers negative and positive values.",
        "Adjusting for bed increases the estimate. Missing values led to the exclusion of some rows. Bed has 2 levels.",
        f"Each 10 units of water go with {10 * ESTIMATE:.1f} more height.",
        "The estimate is {{H1.estimate / H1.high %}} of its upper bound.",
        "Ignoring the bed, plants with more water were shorter.",
        "Height increases with water {{H1}}, but H2 is inconclusive.",
    ],
)
def test_honest_prose_passes(text):
    assert prose_faults(text, RESULTS, STATE) == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Plants were 42.7 cm taller.", "42.7, which matches no result"),
        ("Growth was 37% faster.", "37%, which matches no result"),
        (f"The slope was -{ESTIMATE:.2f}.", "matches no result"),
        ("It held (p = 0.03).", "p-value 0.03"),
        ("Watered plants grew twice as tall.", "twice as, which matches no result"),
        ("See {{H7}}.", "no result"),
        ("Others agree [@W9].", "No search returned"),
        ("Smith et al. (2020) agree.", "no retrieved work"),
        ("See doi 10.1234/made.up.", "no retrieved work"),
        ("Others agree [@W2].", "retracted"),
        ("Noise was significantly associated with height.", "H2 is inconclusive"),
        ("Louder plots were higher {{H2}}.", "H2 is inconclusive"),
        ("Noise has no effect on height.", "leaves it open"),
        ("There is no evidence for H1.", "H1 is supported"),
        ("Water is negatively associated with height.", "wrong way round"),
        ("Overall, and as expected, noise is significantly associated with height {{H2}}.", "H2 is inconclusive"),
        ("H1 is supported and H2 is supported.", "H2 is inconclusive"),
        ("Loud plots have taller plants {{H2}}.", "H2 is inconclusive"),
        ("For H2, p < 0.01.", "p-value 0.01"),
        ("Drought reduced growth {{H1}}.", "as a cause"),
        ("The height is due to water, and no other factor explains it.", "as a cause"),
        ("Plants with more water were shorter.", "wrong way round"),
        (f"Before adjusting, the slope for water was {ESTIMATE:.2f}.", "matches no result"),
        ("The hypothesis on noise was supported.", "H2 is inconclusive"),
        ("Water causes growth {{H1}}.", "as a cause"),
    ],
)
def test_inventions_and_overclaims_are_caught(text, fault):
    assert fault in " ".join(prose_faults(text, RESULTS, STATE))


def test_citations_are_filled_in():
    text = fill_citations("In {{ H1.n }} rows ({{H1}}) [@W1]", citation_texts(RESULTS, STATE), {"W1": "1"})
    assert text == f"In 200 rows (H1: {RESULTS[0].summary()}) [1]"


def test_a_sensitivity_analysis_is_judged_by_its_own_p_value():
    variants = [{"outcome": "height", "exposure": name, "adjust_for": ["bed"]} for name in ("water", "noise")]
    results = results_of(garden(), *({**variant, "sensitivity": True} for variant in variants))

    def faults(text):
        return " ".join(prose_faults(text, results, TeamState()))

    assert faults("The association is significant in the sensitivity analysis {{H1}}, with p < 0.001.") == ""
    assert "denies a finding" in faults("The sensitivity analysis found no association {{H1}}.")
    assert "claims a finding" in faults("The association holds in the sensitivity analysis {{H2}}.")
