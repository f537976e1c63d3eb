tools: [query]
on_demand: [try_hypotheses]
skills: [statistical-method]
