tools:
  - apply_steps
  - explain_steps
  - query
on_demand:
  - accept_suggestions
  - undo_step
  - show_table
  - show_steps
  - list_findings
skills:
  - units-and-missing-codes
