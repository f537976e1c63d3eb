target: rent
rows: 3400
training_rows: 2693
columns: [district, area, bedrooms, floor, elevator, built, heating, deposit, rent]
briefing: |
  Target: "rent" (regression).
  Split at random, with the same mix of the target on both sides. 2693 training rows, 673 test rows.
  In SQL and code, the training rows as read are the table data.
  Cite a figure, and code fills it in: {{q1.n}} is column n of your first query's only row, {{q2.n[Basic]}} the row that starts with Basic, {{q2.n[#3]}} the third row, and {{q1.gaps / q1.n %}} a share. Typed figures are checked.

  # Columns (training rows, as read)
  "district" text [category], 4 distinct: "Centre" ×965, "Old Town" ×772, "Harbour" ×655, "Airport" ×301
  "area" text [quantity], 174 distinct: "57 m2" ×49, "87 m2" ×43, "70 m2" ×42
  "bedrooms" integer [count], 8 distinct: 3 ×982, 2 ×798, 4 ×551, 5 ×203, 1 ×76, 6 ×71, 7 ×11, 9 ×1
  "floor" integer [count], 15 distinct: 0 to 14, median 7
  "elevator" text [category], 2 distinct: "yes" ×1646, "no" ×1047
  "built" integer [count], 104 distinct: 1920 to 9999, median 1,977
  "heating" text [category], 4 distinct, 502 null: "gas" ×1075, "electric" ×673, "district" ×374, "Gas" ×69
  "deposit" float [quantity], 1321 distinct: 450 to 9456, median 2,811
  "rent" float [quantity], 1321 distinct: 150 to 3152, median 937

  # Some rows
  "Centre","99 m2",4,11,"no",1926,"Gas",4683,1561
  "Old Town","49 m2",2,13,"no",1986,"district",1761,587
  "Harbour","138 m2",5,8,"no",9999,null,4683,1561

  # The rules' findings (all rows)
  #5 target_leakage (high, proven) in "deposit": It gives the target away: 'deposit' = 3 × 'rent' holds, but for rounding, in 100% of 2,000 training rows. drop_columns.
  #4 disguised_missing (high, proven) in "built": 277 affected, codes_to_null.
  #1 missing_target (medium, proven) in "rent": 34 affected.
  #2 numeric_as_text (medium, proven) in "area": 3400 affected, parse_numbers.
  #3 inconsistent_categories (medium, proven) in "heating": 97 affected, merge_spellings.
  missing_values, left to the features: #6 "heating".
queries:
  "SELECT district, count(*) AS flats, round(avg(rent)) AS avg_rent, max(rent) AS max_rent FROM data GROUP BY 1 ORDER BY 3 DESC":
    - ["district","flats","avg_rent","max_rent"]
    - ["Centre",965,1256.0,3152.0]
    - ["Old Town",772,906.0,2326.0]
    - ["Harbour",655,902.0,2851.0]
    - ["Airport",301,739.0,1869.0]
  "SELECT bedrooms, count(*) AS n, median(rent) AS median_rent FROM data WHERE bedrooms <= 4 GROUP BY 1 ORDER BY 1":
    - ["bedrooms","n","median_rent"]
    - [1,76,311.5]
    - [2,798,622.0]
    - [3,982,941.0]
    - [4,551,1286.0]
  "SELECT count(*) FILTER (floor >= 5) AS high, count(*) FILTER (floor >= 5 AND elevator::VARCHAR IN ('no', 'false')) AS high_without, corr(floor, rent) AS r FROM data":
    - ["high","high_without","r"]
    - [1792,702,-0.010970498984831527]
