target: late
rows: 2187
training_rows: 1750
columns: [carrier, region, distance_km, items, price, rating, driver_age, refund, late]
briefing: |
  Target: "late" (classification).
  Split at random, with the same mix of the target on both sides; identical rows stay together. 1750 training rows, 437 test rows.
  In SQL and code, the training rows as read are the table data.

  # Columns (training rows, as read)
  "carrier" text, 4 distinct: "Swift" ×742, "Northline" ×588, "Parcelo" ×346, "swift" ×74 [category]
  "region" text, 4 distinct: "North" ×726, "South" ×520, "East" ×326, "West" ×178 [category]
  "distance_km" float, 1341 distinct: 7.8 to 750.2, median 162.7 [quantity]
  "items" integer, 10 distinct: 1 to 10, median 3 [count]
  "price" float, 1600 distinct: 3.3 to 509.94, median 56.32 [quantity]
  "rating" float, 5 distinct, 218 null: 1 to 5, median 3 [quantity]
  "driver_age" integer, 44 distinct: -1 to 63, median 41 [quantity]
  "refund" float, 307 distinct, 1400 null: 0.03 to 33.57, median 6.29 [quantity]
  "late" text, 2 distinct: "no" ×1400, "yes" ×350 [category]

  # The rules' findings (all rows)
  #6 target_leakage (high, proven) in "refund": Whether it is filled gives the target away: 350 of the 350 training rows with a value are 'yes', against 0% of the others. E.g. 5.36, 2.62, 11.57. Suggested drop_columns: Leave 'refund' out of the features.
  #4 disguised_missing (high, guess) in "driver_age": It holds -1 in 69 cells (3.2%). The other values run from 21 to 63. E.g. -1. Suggested codes_to_null: Treat -1 as missing.
  #2 numeric_as_text (medium, proven) in "price": It uses the symbol $ in 2,187 cells (100%), so most tools would load it as text. E.g. "$13.33", "$21.98", "$22.80", "$25.45".
  #3 inconsistent_categories (medium, proven) in "carrier": 2 spellings stand for 1 label; another spelling is used in 85 cells (3.9%). E.g. "Swift", "swift". Suggested merge_spellings: Use one spelling for each label.
  #5 duplicate_rows (medium, guess) in whole rows: An earlier row is repeated exactly in 47 rows (2.1%): line 2,171 equals line 58. Nothing identifies a row, so they may be copies, or separate events. Suggested drop_rows: Drop the repeats, keeping the first of each.
  #8 missing_values (medium, proven) in "refund": No value in 1,750 cells (80%). Suggested impute: In the features, fill the gaps with the training median, and mark them in a 0/1 column.
  #1 class_imbalance (low, proven) in "late": The rarest class has 437 rows (20.0%) and the commonest 1,750, so always guessing that one is right 80% of the time. E.g. "yes", "no".
  #7 missing_values (low, proven) in "rating": No value in 285 cells (13%). Suggested impute: In the features, fill the gaps with the training median, and mark them in a 0/1 column.
queries:
  "SELECT lower(carrier) AS carrier, count(*) AS n, round(100*avg((late='yes')::int),1) AS late_pct FROM data GROUP BY 1 ORDER BY 2 DESC":
    - ["carrier","n","late_pct"]
    - ["swift",816,17.9]
    - ["northline",588,16.2]
    - ["parcelo",346,31.5]
  "SELECT region, avg(distance_km) AS mean_km, median(distance_km) AS median_km FROM data GROUP BY 1 ORDER BY 1":
    - ["region","mean_km","median_km"]
    - ["East",179.44877300613484,160.35000000000002]
    - ["North",178.18292011019264,157.5]
    - ["South",186.28730769230765,167.35000000000002]
    - ["West",180.75786516853938,162.85]
  "SELECT count(*) AS n, count(*) FILTER (distance_km > 400) AS far, avg((late='yes')::int) FILTER (distance_km > 400) AS far_late, corr(distance_km, items) AS r FROM data":
    - ["n","far","far_late","r"]
    - [1750,67,0.31343283582089554,0.04452487010787522]
