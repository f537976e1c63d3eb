target: preco
rows: 1750
training_rows: 1400
columns: [combustivel, cambio, quilometragem, ano, donos, comissao, preco]
briefing: |
  Target: "preco" (regression).
  Split at random, with the same mix of the target on both sides; identical rows stay together. 1400 training rows, 350 test rows.
  In SQL and code, the training rows as read are the table data.
  Cite a figure, and code fills it in: {{q1.n}} is column n of your first query's only row, {{q2.n[Basic]}} the row that starts with Basic, {{q2.n[#3]}} the third row, and {{q1.gaps / q1.n %}} a share. Typed figures are checked.

  # Columns (training rows, as read)
  "combustivel" text [category], 4 distinct: "Flex" ×782, "Gasolina" ×357, "Diesel" ×214, "flex" ×47
  "cambio" text [category], 2 distinct: "Manual" ×790, "Automático" ×610
  "quilometragem" text [quantity], 1397 distinct: "24847 km" ×2, "94010 km" ×2, "59532 km" ×2
  "ano" integer [count], 18 distinct: 2008 to 9999, median 2,016
  "donos" float [quantity], 4 distinct, 249 null: 1 ×312, 3 ×296, 2 ×292, 4 ×251
  "comissao" float [quantity], 578 distinct: 628 to 5568, median 2,520
  "preco" float [quantity], 578 distinct: 15700 to 139200, median 63,000

  # Some rows
  "Gasolina","Automático","101328 km",2019,1,2248,56200
  "Flex","Automático","66036 km",2022,2,2164,54100
  "Flex","Manual","58985 km",2008,2,2280,57000

  # The rules' findings (all rows)
  #4 target_leakage (high, proven) in "comissao": It gives the target away: 'comissao' = 'preco' ÷ 25 holds, but for rounding, in 100% of 1,400 training rows. drop_columns.
  #3 disguised_missing (high, proven) in "ano": 55 affected, codes_to_null.
  #1 numeric_as_text (medium, proven) in "quilometragem": 1750 affected, parse_numbers.
  #2 inconsistent_categories (medium, proven) in "combustivel": 60 affected, merge_spellings.
  missing_values, left to the features: #5 "donos".
queries:
  "SELECT lower(combustivel) AS combustivel, count(*) AS n, round(avg(preco)) AS preco_medio FROM data GROUP BY 1 ORDER BY 2 DESC":
    - ["combustivel","n","preco_medio"]
    - ["flex",829,60078.0]
    - ["gasolina",357,60065.0]
    - ["diesel",214,115940.0]
  "SELECT cambio, count(*) AS n, count(*) FILTER (donos IS NULL) AS sem_donos, median(preco) AS mediana FROM data GROUP BY 1 ORDER BY 1":
    - ["cambio","n","sem_donos","mediana"]
    - ["Automático",610,115,63350.0]
    - ["Manual",790,134,62600.0]
