target: cancelled
rows: 2924
training_rows: 2339
columns: [channel, room, lead_days, nights, guests, rate, review, penalty, cancelled]
briefing: |
  Target: "cancelled" (classification).
  Split at random, with the same mix of the target on both sides; identical rows stay together. 2339 training rows, 585 test rows.
  In SQL and code, the training rows as read are the table data.
  Cite a figure, and code fills it in: {{q1.n}} is column n of your first query's only row, {{q2.n[Basic]}} the row that starts with Basic, {{q2.n[#3]}} the third row, and {{q1.gaps / q1.n %}} a share. Typed figures are checked.

  # Columns (training rows, as read)
  "channel" text [category], 5 distinct: "Website" ×893, "Agency" ×758, "Corporate" ×359, "Phone" ×249, "website" ×80
  "room" text [category], 3 distinct: "Double" ×1368, "Single" ×698, "Suite" ×273
  "lead_days" float [quantity], 180 distinct: 0 to 244, median 38
  "nights" integer [count], 9 distinct: 2 ×652, 3 ×619, 4 ×423, 1 ×297, 5 ×213, 6 ×97, 7 ×31, 8 ×6, 10 ×1
  "guests" integer [count], 5 distinct: 4 ×600, 2 ×587, 3 ×553, 1 ×533, 99 ×66
  "rate" float [quantity], 2126 distinct: 30.48 to 498, median 109.56
  "review" float [quantity], 10 distinct, 522 null: 6 ×210, 1 ×193, 10 ×192, 2 ×191, 5 ×179, 4 ×177, 3 ×176, 9 ×176, 8 ×169, 7 ×154
  "penalty" float [quantity], 110 distinct, 1840 null: 4 to 164, median 42
  "cancelled" text [category], 2 distinct: "no" ×1840, "yes" ×499

  # Some rows
  "Phone","Double",11,3,2,98.14,3,null,"no"
  "Agency","Double",54,3,4,153.72,3,17,"yes"
  "Phone","Double",13,8,2,173.24,null,null,"no"

  # The rules' findings (all rows)
  #6 target_leakage (high, proven) in "penalty": Whether it is filled gives the target away: 499 of the 499 training rows with a value are 'yes', against 0% of the others. drop_columns.
  #4 disguised_missing (high, proven) in "guests": 85 affected, codes_to_null.
  #2 numeric_as_text (medium, proven) in "rate": 2924 affected.
  #3 inconsistent_categories (medium, proven) in "channel": 96 affected, merge_spellings.
  #5 duplicate_rows (medium, guess) in whole rows: An earlier row is repeated exactly in 64 rows (2.2%): line 2,909 equals line 17. Nothing identifies a row, so they may be copies, or separate events. drop_rows: Drop the repeats, keeping the first of each.
  #1 class_imbalance (low, proven) in "cancelled": The rarest class has 624 rows (21.3%) and the commonest 2,300, so always guessing that one is right 79% of the time. E.g. "yes", "no".
  missing_values, left to the features: #8 "penalty" and #7 "review".
queries:
  "SELECT lower(channel) AS channel, count(*) AS bookings, count(*) FILTER (cancelled::VARCHAR IN ('yes', 'true')) AS cancellations FROM data GROUP BY 1 ORDER BY 2 DESC":
    - ["channel","bookings","cancellations"]
    - ["website",973,168]
    - ["agency",758,252]
    - ["corporate",359,46]
    - ["phone",249,33]
  "SELECT cancelled, count(*) AS n, avg(lead_days) AS mean_lead, median(lead_days) AS median_lead FROM data GROUP BY 1 ORDER BY 1":
    - ["cancelled","n","mean_lead","median_lead"]
    - ["no",1840,44.642391304347825,36.0]
    - ["yes",499,57.08016032064128,47.0]
  "SELECT room, count(*) AS n, avg((review IS NULL)::int) AS no_review, round(avg(rate), 2) AS avg_rate FROM data GROUP BY 1 ORDER BY 1":
    - ["room","n","no_review","avg_rate"]
    - ["Double",1368,0.22880116959064328,117.49]
    - ["Single",698,0.22636103151862463,121.13]
    - ["Suite",273,0.18681318681318682,124.8]
  "SELECT count(*) FILTER (lead_days > 180) AS early, count(*) FILTER (room = 'Single' AND guests BETWEEN 3 AND 4) AS crowded FROM data":
    - ["early","crowded"]
    - [15,348]
