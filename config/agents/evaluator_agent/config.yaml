tools:
  - state
  - preview
  - distribution
  - duplicates
  - missingness
  - outliers
  - relation_to_target
  - list_findings
  - correct_meanings
  - query
skills:
  - leakage
  - units-and-missing-codes
  - messy-sql
