"""The contract: what always held in a run's table, and how far each column moves by itself.

A run learns a `Contract` (`records.py`, `learning/`) and keeps it in its recipe. A later file is judged in three
steps, so that its parts may be counted anywhere:

    later = later_table(db, recipe, source, options)    # `recipes/later_table.py`, for each part
    part = count_part(recipe, later)                    # `counting.py`: SQL, into a small record
    counts = merged(recipe, parts)                      # `merging.py`: also for a single part
    report = judge(recipe, counts, ignore, further)     # `judging.py`, with the `judges/`

The `Report` (`alarms.py`) has the `status` and the ranked `alarms`. `further` are alarms from elsewhere, such as the
user's rules. `recipes/check.py` does all of this for one table. A released recipe has no contract: only its reading is
judged here, and `suite_alarms` there turns the failed checks of its suite into further alarms.

Merging is exact, so the verdict does not depend on how a file is cut into parts:

- Counts and histograms add up, since the contract fixes their bins.
- The sample is the distinct rows with the lowest hashes of their cells. Any part that has one samples it too.
- Each part stores a hash of each row's keys in a blob, `PartCounts.hashes`. `merged` groups the blobs of all parts in
  DuckDB, which spills to disk. So a row or a key that repeats in another part is counted like any other.

Counts hold cells, though no personal ones. `Report.columns` holds none, and suits a history.
"""
