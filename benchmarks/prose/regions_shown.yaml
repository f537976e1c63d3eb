question: Which regions sold the most in 2025, and how does that compare with 2024?
queries:
  "SELECT status, count(*) AS orders FROM orders WHERE year(placed) = 2025 GROUP BY 1 ORDER BY 2 DESC":
    - [status, orders]
    - [completed, 21635]
    - [cancelled, 1187]
    - [refunded, 463]
sql: >-
  SELECT region, sum(total) FILTER (year(placed) = 2025) AS revenue, sum(total) FILTER (year(placed) = 2024) AS previous,
  count(*) FILTER (year(placed) = 2025) AS orders FROM orders WHERE status = 'completed' GROUP BY 1 ORDER BY 2 DESC
answer:
  - [region, revenue, previous, orders]
  - [North, 1284350.75, 1102400.10, 8412]
  - [South, 968120.40, 1010775.00, 7035]
  - [East, 642980.00, 498310.55, 3920]
  - [West, 311445.25, 309870.80, 2268]
