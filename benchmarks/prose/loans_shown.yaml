target: defaulted
rows: 5200
training_rows: 4160
columns: [grade, purpose, amount, interest, months, salary, tenure, collector, defaulted]
briefing: |
  Target: "defaulted" (classification).
  Split at random, with the same mix of the target on both sides. 4160 training rows, 1040 test rows.
  In SQL and code, the training rows as read are the table data.
  Cite a figure, and code fills it in: {{q1.n}} is column n of your first query's only row, {{q2.n[Basic]}} the row that starts with Basic, {{q2.n[#3]}} the third row, and {{q1.gaps / q1.n %}} a share. Typed figures are checked.

  # Columns (training rows, as read)
  "grade" text [category], 3 distinct: "Standard" ×2048, "Prime" ×1282, "Subprime" ×830
  "purpose" text [category], 5 distinct: "Debt" ×1382, "Car" ×1135, "Home repair" ×970, "Education" ×527, "debt" ×146
  "amount" float [quantity], 320 distinct: 900 to 73600, median 8,100
  "interest" float [quantity], 172 distinct: 2.1 to 20, median 9.7
  "months" integer [count], 3 distinct: 36 ×2120, 60 ×1223, 12 ×817
  "salary" float [quantity], 744 distinct, 479 null: 10900 to 155900, median 40,400
  "tenure" integer [count], 32 distinct: -99 to 30, median 14
  "collector" text [category], 2 distinct, 3654 null: "Brisk" ×264, "Acme" ×242
  "defaulted" text [category], 2 distinct: "no" ×3654, "yes" ×506

  # Some rows
  "Prime","Debt",18300,8.3,36,70900,20,null,"no"
  "Subprime","Car",5300,16,12,51300,18,null,"no"
  "Standard","Debt",27700,10.8,36,37700,14,null,"no"

  # The rules' findings (all rows)
  #5 target_leakage (high, proven) in "collector": Whether it is filled gives the target away: 506 of the 506 training rows with a value are 'yes', against 0% of the others. drop_columns.
  #4 disguised_missing (high, proven) in "tenure": 245 affected, codes_to_null.
  #2 numeric_as_text (medium, proven) in "interest": 5200 affected.
  #3 inconsistent_categories (medium, proven) in "purpose": 188 affected, merge_spellings.
  #1 class_imbalance (low, proven) in "defaulted": The rarest class has 633 rows (12.2%) and the commonest 4,567, so always guessing that one is right 88% of the time. E.g. "yes", "no".
  missing_values, left to the features: #7 "collector" and #6 "salary".
queries:
  "SELECT grade, count(*) AS loans, count(*) FILTER (defaulted::VARCHAR IN ('yes', 'true')) AS defaults, round(avg(amount)) AS avg_amount FROM data GROUP BY 1 ORDER BY 1":
    - ["grade","loans","defaults","avg_amount"]
    - ["Prime",1282,54,9741.0]
    - ["Standard",2048,228,9680.0]
    - ["Subprime",830,224,9483.0]
  "SELECT purpose, median(salary) AS median_salary FROM data GROUP BY 1 ORDER BY 2":
    - ["purpose","median_salary"]
    - ["Car",40100.0]
    - ["Debt",40300.0]
    - ["Home repair",40500.0]
    - ["debt",40500.0]
    - ["Education",40600.0]
  "SELECT count(*) FILTER (amount > salary) AS over_salary, max(amount / salary) AS worst, quantile_cont(amount, 0.95) AS p95 FROM data":
    - ["over_salary","worst","p95"]
    - [37,2.9581589958158996,21700.0]
