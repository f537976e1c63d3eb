tools: [query, execute_python]
skills: [statistical-method, messy-sql]
