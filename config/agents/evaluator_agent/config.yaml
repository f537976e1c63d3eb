tools:
  - query
on_demand:
  - state
  - preview
  - distribution
  - duplicates
  - missingness
  - outliers
  - relation_to_target
  - list_findings
  - correct_meanings
skills:
  - leakage
  - units-and-missing-codes
  - messy-sql
