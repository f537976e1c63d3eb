question: How much electricity did each of our buildings use last winter, and what did it cost?
queries:
  "SELECT quality, count(*) AS readings FROM meter GROUP BY 1 ORDER BY 2 DESC":
    - [quality, readings]
    - [measured, 12480]
    - [estimated, 915]
sql: >-
  SELECT building, sum(kwh) AS kwh, sum(cost) AS cost, any_value(area) AS area FROM meter JOIN buildings USING (building)
  WHERE day >= '2025-12-01' AND day < '2026-03-01' GROUP BY 1 ORDER BY 2 DESC
answer:
  - [building, kwh, cost, area]
  - [Laboratory, 412870.5, 86702.81, 5200]
  - [Library, 188240.0, 41412.80, 7400]
  - [Gymnasium, 96515.2, 24128.80, 2150]
  - [Canteen, 71902.8, 15099.59, 880]
  - [Workshop, 23377.1, 6078.05, 640]
