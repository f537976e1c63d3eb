"""Context: the columns that a row gets from related tables and from earlier rows.

They are a phase between the repairs and the fitted features, and are computed on all rows at once. `records.py` says
what is computed, `queries.py` writes it as SQL, and `columns.py` adds the results to a frame.
"""
