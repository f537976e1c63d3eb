tools: [query]
on_demand: [execute_python]
