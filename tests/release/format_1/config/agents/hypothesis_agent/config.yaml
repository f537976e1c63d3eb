tools: [try_hypotheses, query]
skills: [statistical-method]
