"""Usage: design.py TABLE OUTCOME [GROUP]. The sandbox provides `tables`."""

import sys

import pandas as pd

if len(sys.argv) not in (3, 4):
    sys.exit(__doc__)
table = globals()["tables"][sys.argv[1]].dropna(subset=sys.argv[2:])
outcome = table[sys.argv[2]]
if outcome.nunique() == 2:
    outcome = (outcome == outcome.value_counts().idxmin()).astype(float)
    print(f"Two values. The rarer occurs {outcome.sum():.0f} times in {len(outcome)} rows.")
elif pd.api.types.is_numeric_dtype(outcome):
    outcome = outcome.astype(float)
    kind = "Whole numbers, perhaps a count" if ((outcome >= 0) & (outcome % 1 == 0)).all() else "A measurement"
    print(f"{kind}: mean {outcome.mean():.4g}, variance {outcome.var():.4g}, skew {outcome.skew():.2f}.")
else:
    sys.exit(f"The outcome has {outcome.nunique()} labels. Compare one of them with the rest.")
print(f"Correlation with the row before: {outcome.autocorr():.2f} (by chance, within {2 / len(outcome) ** 0.5:.2f}).")
if len(sys.argv) == 4:
    groups = outcome.groupby(table[sys.argv[3]])
    if not 1 < groups.ngroups < len(outcome):
        sys.exit("The group column must have several values, some of them repeated.")
    size = len(outcome) / groups.ngroups
    within = ((outcome - groups.transform("mean")) ** 2).sum() / (len(outcome) - groups.ngroups)
    between = ((groups.transform("mean") - outcome.mean()) ** 2).sum() / (groups.ngroups - 1)
    alike = (between - within) / (between + (size - 1) * within)
    print(f"{groups.ngroups} groups of {size:.1f} rows on average; intraclass correlation {alike:.2f}.")
