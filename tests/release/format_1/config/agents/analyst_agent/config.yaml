tools:
  - query
  - execute_python
  - describe
  - search_docs
  - read_doc
  - save_table
  - extract_table
  - list_context
  - read_csv
  - read_json
  - inspect_sqlite_schema
  - execute_context_sql
skills:
  - messy-sql
  - units-and-missing-codes
