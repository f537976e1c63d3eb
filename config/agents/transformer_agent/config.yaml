tools:
  - accept_suggestions
  - apply_steps
  - undo_step
  - show_table
  - show_steps
  - list_findings
  - query
skills:
  - units-and-missing-codes
