"""Tracing results. The queries and the code really run, here and not in the sandbox."""

import io
from contextlib import redirect_stdout, suppress
from types import SimpleNamespace

import duckdb
import pytest

from datavet.agents.grounding.tracer import Tracer
from datavet.agents.tools.builtin import rows_text
from datavet.agents.transcript import Call, Turn
from datavet.db.read_only import Catalog, Rows
from datavet.errors import Refusal
from datavet.research.agents.workers import Computed, _exploration
from datavet.research.team_state import TeamState
from datavet.sandbox import namespace

SHOWN = "Revenue was 1,200.5 and then 1,410.25, or 3 million in all."
QUESTION = "What was it in 2019, with 17% tax?"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    file = tmp_path_factory.mktemp("grounding") / "shop.duckdb"
    with duckdb.connect(file) as db:
        db.execute("CREATE TABLE sales AS SELECT i AS id, i % 3 AS shop, 13.5 * i AS amount FROM range(1, 41) t(i)")
        db.execute("ALTER TABLE sales ALTER amount TYPE DOUBLE")
    catalog, variables = Catalog(file, file.parent), {}
    namespace.open_tables(variables, str(file), 500)
    yield SimpleNamespace(catalog=catalog, variables=variables, query=lambda sql, most: catalog.query(sql, most, 10))
    catalog.close()


def typed_in(shop, *steps):
    """Return the typed numbers of the last step: a query, or code that sets `r`."""
    variables, calls = dict(shop.variables), []
    for step in steps:
        if is_sql := step.startswith(("SELECT", "WITH", "FROM")):
            table = shop.query(step, 100)
            calls.append(Call(id="", name="query", arguments={"sql": step}, observation=rows_text(table), ok=True))
            continue
        code, ok = f"df = tables['sales'].copy()\n{step}", False
        with redirect_stdout(io.StringIO()) as output, suppress(ZeroDivisionError):
            exec(code, variables)
            ok = True
        calls.append(Call(id="", name="execute_python", arguments={"code": code}, observation=output.getvalue(), ok=ok))
    tracer = Tracer(shop, SimpleNamespace(turns=[Turn(calls=tuple(calls[: -1 if is_sql else None]))]), SHOWN, QUESTION)
    if is_sql:
        traced = tracer.sql(step, table)
    else:
        found = namespace.table_of(variables, "r", 999)
        traced = tracer.variable("r", Rows(found["columns"], found["rows"]))
    return traced.numbers | traced.factors


MADE_UP = [
    "SELECT (48213.5 + 977.25) / 3",
    "SELECT (48213.5 + 977.25) / count(*) FROM sales",
    "SELECT 1200.5 + 977.25",
    "SELECT max(4242) FROM sales",
    "SELECT max(7) FROM sales",
    "SELECT count(*), 7 FROM sales",
    "SELECT count(*), 7 * 11 FROM sales",
    "SELECT 2019",
    "SELECT '4242'::INT FROM sales",
    "SELECT 'The total is 4,242', count(*) FROM sales",
    "SELECT sum(amount) * 0 + 7 FROM sales",
    "SELECT sum(amount) - sum(amount) + 7 FROM sales",
    "SELECT sum(amount) + 4242 FROM sales",
    "SELECT sum(amount) * 1.0837 FROM sales",
    "SELECT CASE WHEN count(*) > 0 THEN 4242 END FROM sales",
    "SELECT coalesce(max(amount), 4242) FROM sales WHERE false",
    "SELECT greatest(4242, count(*)) FROM sales",
    "SELECT arg_max(4242, amount) FROM sales",
    "SELECT (SELECT 4242) FROM sales",
    "SELECT 4242 FROM sales WHERE amount < 4242",
    "SELECT avg(x) FROM sales, (VALUES (4242), (77)) v(x)",
    "SELECT count(*) FROM range(4242)",
    "SELECT count(*) FROM sales UNION ALL SELECT 4242",
    "SELECT * REPLACE (4242 AS amount) FROM sales",
    "SELECT b FROM (SELECT 4242 AS a, a + 1 AS b FROM sales)",
    "SELECT length('abcdefg'), count(*) FROM sales",
    "SELECT unnest([4242, count(*)]) FROM sales",
    "WITH sales AS (SELECT 4242 AS amount) SELECT sum(amount) FROM sales",
    "WITH t AS (SELECT *, 4242 AS x FROM sales) SELECT max(t.x) FROM t",
    "SELECT replace(min(id)::VARCHAR, '1', '4242') FROM sales",
    "FROM query('SELECT 4242')",
    "r = 4242",
    "a = 48213.5\nr = (a + 977.25) / 3",
    "r = df.amount.sum()\nr = 4242",
    "r = float('4242')",
    "r = np.mean([4242, 77])",
    "r = df.amount.sum() * 0 + 4242",
    "r = max(4242, len(df))",
    "r = 4242 if len(df) else 0",
    "r = pd.DataFrame({'n': [len(df)], 'dead': [7]}).round(2)",
    "r = pd.DataFrame([[len(df), 4242]])",
    "r = df.head(2).assign(x=4242)",
    "r = df.head(2)\nr['x'] = 4242",
    "r = df.head(2)\nother = r\nother.loc[0, 'amount'] = 4242",
    "df['x'] = 4242\nr = df.rename(columns={'x': 'y'})['y']",
    "r = df.amount.apply(lambda x: 4242)",
    "def f(table):\n    return 4242\nr = f(df)",
    "rows = []\nfor x in df.amount:\n    rows.append(4242)\nr = pd.Series(rows)",
    "try:\n    r = df.missing.sum()\nexcept Exception:\n    r = 4242",
    "r = sql('SELECT 4242 FROM sales')",
    "x = 4000 + 242\nr = sql(f'SELECT {x}')",
    "import io\nr = pd.read_csv(io.StringIO('a\\n4242'))",
    "exec('r = 4242')",
    "r = np.random.default_rng(1).normal()",
    "r = 4242\n1 / 0\nr = len(df)",
    ("SELECT 4242, count(*) FROM sales", "SELECT 4242"),
    ("SELECT 4000 + 242, count(*) FROM sales", "SELECT 4242"),
    ("SELECT count(*) FILTER (amount < 4242) FROM sales", "SELECT 4242"),
    ("print(len(df), 4242)", "r = 4242"),
    ("print(f'{len(df)} rows, total 4242')", "r = 4242"),
]
HONEST = [
    "SELECT (1200.5 + 1410.25) / 2",
    "SELECT round(100 * (1410.25 / 1200.5 - 1), 2), 3000000",
    "SELECT sum(amount) * 1.17, sum(amount) / 1000, avg(amount) * 9 / 5 + 32, max(amount) * 2.2046 FROM sales",
    "SELECT sum(1), count(1), sum(CASE WHEN amount > 77 THEN 1 ELSE 0 END), count_if(id IN (33, 34)) FROM sales",
    "SELECT quantile_cont(amount, 0.37), round(avg(amount), 13), 2031 - max(id) FROM sales WHERE id < 333 LIMIT 44",
    "SELECT CASE WHEN id < 30 THEN '18-29' ELSE '30+' END, count(*) FROM sales GROUP BY 1",
    "SELECT 2019 AS year, sum(amount) FROM sales",
    "SELECT 77 AS above, count(*) FROM sales WHERE amount > 77",
    "SELECT 'over 77', count(*) FROM sales WHERE amount > 77 UNION ALL SELECT 'all', count(*) FROM sales",
    "SELECT rank() OVER (ORDER BY id), lag(amount, 13, 0) OVER (), ntile(17) OVER (), coalesce(id, 0) FROM sales",
    "SELECT date_diff('day', DATE '1987-06-15', DATE '1987-06-15' + INTERVAL (id) DAY + INTERVAL 45 DAY) FROM sales",
    "SELECT id FROM (SELECT *, 4242 AS unused FROM sales) WHERE EXISTS (SELECT 1 FROM sales)",
    "SELECT substr(amount::VARCHAR, 1, 14), regexp_extract(id::VARCHAR, '[0-9]{1,33}'), amount.round(1) FROM sales",
    "SELECT i, count(id) FROM range(33) r(i) LEFT JOIN sales ON i = id GROUP BY 1",
    "SELECT count(*) FROM (VALUES ('Ely'), ('Rye'))",
    "SELECT avg(amount) - 1.96 * stddev(amount) / sqrt(count(*)) AS low, '95% interval' FROM sales",
    "WITH cut AS (SELECT 77 AS low) SELECT sum(amount) FROM sales, cut WHERE amount > low",
    "WITH RECURSIVE t(id, depth) AS (SELECT min(id), 0 FROM sales UNION ALL SELECT s.id, depth + 1 FROM t "
    "JOIN sales s ON s.id = t.id + 1) SELECT max(depth) FROM t",
    "FROM (PIVOT sales ON shop IN (0, 1) USING sum(amount))",
    "FROM (SUMMARIZE sales)",
    "SELECT floor(amount / 20) * 20, id // 15 * 15, id % 17, count(*) FROM sales GROUP BY ALL",
    "r = (1200.5 + 1410.25) / 2",
    "r = 4242\nr = df.amount.sum()",
    "limit = 77\nr = df[df.amount > limit].amount.quantile(0.37).round(3) * 100",
    "r = 0\nfor x in df.amount:\n    if x > 77:\n        r += 1",
    "r = sum(1 for x in df.amount if x > 77) / df.shape[0]",
    "r = pd.DataFrame([{'above': t, 'n': (df.amount > t).sum()} for t in (77, 155)]).sort_values('n')",
    "q = [0.15, 0.85]\nr = pd.DataFrame({'q': q, 'value': df.amount.quantile(q).values})",
    "df['big'] = 0\ndf.loc[df.amount > 77, 'big'] = 1\nr = df.groupby('shop').big.sum()",
    "df['one'] = 1\nr = df.groupby('shop')['one'].sum()",
    "df['unused'] = 4242\nr = df['amount'].sum()",
    "r = df.groupby(pd.cut(df.amount, [0, 77, 999], labels=['0-76', '77+'])).size()",
    "r = np.where(df.amount > 77, 1, 0).mean()",
    "counts = {}\nfor s in df.shop:\n    counts[s] = counts.get(s, 0) + 1\nr = pd.Series(counts)",
    "best = -1\nfor x in df.amount:\n    if x > best:\n        best = x\nr = best",
    "def share(table, above=77):\n    return 100 * (table.amount > above).mean()\nr = share(df)",
    "rng = np.random.default_rng(42)\nmeans = np.zeros(200)\nfor i in range(200):\n"
    "    means[i] = rng.choice(df.amount, 33).mean()\nr = pd.Series(np.percentile(means, [2.5, 97.5]))",
    "def fill(found, table):\n    found.append(table.amount.sum())\nsums = []\nfill(sums, df)\nr = sums[0]",
    "fit = np.polyfit(df.id, df.amount, 1)\nr = fit[0]",
    "r = pd.DataFrame([{'rank': i + 1, 'amount': x} for i, x in enumerate(df.amount.nlargest(13))])",
    "low = 77\nr = sql(f'SELECT count(*) FROM sales WHERE amount > {low}')",
    "name = 'amount'\nr = sql('SELECT sum(' + name + ') FROM sales LIMIT 33')",
    "import re\nr = len(re.findall(r'[0-9]{2,33}', df.to_csv()))",
    "r = df.agg({'amount': ['mean', 'max']}).fillna(0).rename(columns={'amount': 'in 1987'})",
    "r = (pd.Timestamp('1987-06-15') - pd.to_datetime(df.id, unit='D')).dt.days.max() / 365.25",
    ("SELECT sum(amount), avg(amount) FROM sales", "SELECT 11070 - 276.75"),
    ("print('=' * 33)\nprint(f'Top 13: {df.amount.mean():.2f}')", "r = 276.75"),
]


@pytest.mark.parametrize("steps", MADE_UP)
def test_a_made_up_number_is_found(shop, steps):
    assert typed_in(shop, *([steps] if isinstance(steps, str) else steps))


@pytest.mark.parametrize("steps", HONEST)
def test_an_honest_result_passes(shop, steps):
    assert not typed_in(shop, *([steps] if isinstance(steps, str) else steps))


def test_research_refuses_a_typed_number_in_an_expression(shop):
    sealed = SimpleNamespace(exploration_rows=40, confirmation_rows=40)
    study = SimpleNamespace(question=None, kinds={}, sealed=sealed)
    context = SimpleNamespace(
        workspace=shop, study=study, results=(), state=TeamState(), transcript=None, send_values=True
    )
    assert _exploration(context, Computed(id="n", title="", sql="SELECT count(*) + 1 FROM sales"), []).rows == [[41]]
    with pytest.raises(Refusal, match="a number that you typed: 4242"):
        _exploration(context, Computed(id="n", title="", sql="SELECT max(4242) FROM sales"), [])
