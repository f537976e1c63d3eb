tools: [query, execute_python]
skills: [charts]
