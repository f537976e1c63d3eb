"""The order of bands and scales, from the labels alone."""

import pytest

from datavet.values.scales.infer import infer_order

IN_ORDER = [
    "<18|18-24|25-34|35-64|65+",
    "Under 18|18 to 24|25 to 34|65 or older",
    "None|Less than a year|1-2 years|3-10 years|more than 10 years",
    "< 1 year|1 year|2 years|10 years|more than 10 years",
    "Less than 6 months|6-11 months|1-2 years|3+ years",
    "under 30 minutes|30 minutes to 1 hour|1-2 hours|over 2 hours",
    "<$25K|$25-50K|$50K-$999K|$1M+",
    "Less than $10,000|$10,000 - $49,999|$50,000 - $149,999|$150,000 or more",
    "até R$ 1.000|de R$ 1.001 a R$ 2.500|de R$ 2.501 a R$ 10.000|acima de R$ 10.000",
    "bis 999 €|1 000–4 999 €|5 000–19 999 €",
    "до 18|от 18 до 30|от 31 до 60|старше 60",
    "18岁以下|18-25岁|26-40岁|60岁以上",
    "5000円未満|5000〜1万円|1万〜10万円|10万円以上",
    "(-10.5, -2.0]|(-2.0, 0.125]|(0.125, 3.125]|(3.125, 12.0]",
    "[0,100)|[100,200)|[200,1e+03)",
    "below -10|-10 to -5|-5 to 0|0 to 5",
    "100-500 m|500 m - 1 km|1-5 km",
    "00:00-05:59|06:00-11:59|12:00-17:59",
    "0|1|2|3-5|6+",
    "1 - Dreadful|2|3|4 - Splendid",
    "Never|Rarely|Sometimes|Often|Always",
    "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
    "Very unsafe|Somewhat unsafe|Neither safe nor unsafe|Somewhat safe|Very safe",
    "Not at all confident|Not very confident|Somewhat confident|Very confident|Extremely confident",
    "Very difficult|Difficult|Neutral|Easy|Very easy",
    "Strongly oppose|Somewhat oppose|Somewhat support|Strongly support",
    "Discordo totalmente|Discordo|Indiferente|Concordo|Concordo totalmente",
    "Muy en desacuerdo|En desacuerdo|De acuerdo|Muy de acuerdo",
    "sehr unzufrieden|eher unzufrieden|eher zufrieden|sehr zufrieden",
    "Péssimo|Ruim|Regular|Bom|Ótimo",
    "низкий|средний|высокий",
    "low_risk|medium_risk|high_risk",
    "Stage I|Stage II|Stage III|Stage IV",
    "XS|S|M|L|XL",
    "jan|fev|mar|abr",
]
WITHOUT_ORDER = [
    "red|green|blue",
    "yes|no|maybe",
    "Store 1|Store 2|Store 3",
    "120/80|130/85|140/90",
    "1-0|2-1|0-3|1-1",
    "1-5|2-8|3-4|6-9",
    "1920x1080|1366x768|2560x1440",
    "Furnished|Semi-Furnished|Unfurnished",
    "high street|mall|airport|online|low cost",
    "Teen|Everyone|Mature 17+|Everyone 10+|Adults only 18+|Unrated",
]


def ranks_of(labels):
    order = infer_order(dict.fromkeys(sorted(labels), 10))
    return order and order.ranks


@pytest.mark.parametrize("written", IN_ORDER)
def test_a_scale_is_put_in_order(written):
    labels = written.split("|")
    assert ranks_of(labels) == {label: rank for rank, label in enumerate(labels, 1)}


@pytest.mark.parametrize("written", WITHOUT_ORDER)
def test_other_labels_get_no_order(written):
    assert ranks_of(written.split("|")) is None


def test_an_answer_off_the_scale_has_no_rank_and_spellings_share_one():
    assert ranks_of(["low", "Low", "medium", "high", "Prefer not to say"]) == {
        "low": 1,
        "Low": 1,
        "medium": 2,
        "high": 3,
    }
    assert ranks_of(["<18", "18-64", "65+", "Don't know"]) == {"<18": 1, "18-64": 2, "65+": 3}
