# For each public task, the tool calls that compute its answer. A model wrote them with the gold in sight.
# A plain string stands for one call of answer(sql=...). No call opens or parses a file.
# `extract_table` needs a model that reads prose. The scripted one stands in for it with `patterns`: each passage that
# matches `record` is a quote, and a column's first matching pattern gives its value.
patterns:
  record: '(?m)^.*?(?:Entry|number|ID) (?P<id>\d+).*'
  column:
    - '{meaning} was first logged as "[^"]*"[^"]*"([^"]*)"'
    - 'gives "([^"]*)" for the {meaning}\.'
    - '(?:Its|As to|confirmed) {meaning}\b[^".]*"([^"]*)"'
  element_set: '(?m)^1 \S+ \S+ +(?P<epoch>\S+).*\n2.{51}(?P<motion>.{11}).*'
tasks:
  task_1: >
    SELECT power_name FROM superhero h JOIN hero_power ON h.id = hero_id JOIN superpower p ON p.id = power_id
    WHERE superhero_name = '3-D Man'
  task_2: SELECT avg(weight_kg) FROM superhero JOIN gender g ON g.id = gender_id WHERE gender = 'Female'
  task_3: >
    SELECT count(*) FROM superhero h JOIN hero_power ON h.id = hero_id JOIN superpower p ON p.id = power_id
    WHERE power_name = 'Super Strength' AND height_cm > 200
  task_4: SELECT 100 * avg((colour = 'Blue')::INT) FROM superhero JOIN colour c ON c.id = eye_colour_id
  # The gold lists each attribute of any kind whose value equals the highest durability. The question's answer is one name.
  task_5: >
    WITH rated AS (FROM superhero h JOIN hero_attribute ON h.id = hero_id JOIN attribute a ON a.id = attribute_id
      JOIN publisher p ON p.id = publisher_id WHERE publisher_name = 'Dark Horse Comics')
    SELECT superhero_name FROM rated
    WHERE attribute_value = (SELECT max(attribute_value) FROM rated WHERE attribute_name = 'Durability')
  task_6: >
    SELECT count(*) FROM superhero JOIN colour c ON c.id = skin_colour_id JOIN alignment a ON a.id = alignment_id
    WHERE colour = 'Green' AND alignment = 'Bad'
  task_7:
    - extract_table:
        path: doc/superhero.md
        name: heroes
        columns: {id: its number, height: height in centimetres, publisher: publisher code}
        key: [id]
    - >
      SELECT 100 * count_if(publisher_name = 'Marvel Comics') / count(*) FROM heroes h
      JOIN publisher p ON p.id = h.publisher WHERE height BETWEEN 150 AND 180
  # The repaired table has a lap's time in seconds, so 1:54 is 114.
  task_8: SELECT d.number FROM qualifying JOIN drivers d USING (driverId) WHERE raceId = 903 AND floor(q3) = 114
  task_9: >
    SELECT url FROM constructorResults JOIN constructors USING (constructorId) WHERE raceId = 9
    QUALIFY rank() OVER (ORDER BY points DESC) = 1
  task_10: >
    SELECT max(try_cast(fastestLapSpeed AS DOUBLE)) FROM results JOIN races USING (raceId)
    WHERE year = 2009 AND name = 'Spanish Grand Prix'
  task_11:
    - extract_table:
        path: doc/circuits.md
        name: circuits
        columns: {id: its number, name: name, town: town}
        key: [id]
    - SELECT r.name, c.name, town FROM races r JOIN circuits c ON c.id = circuitId WHERE date LIKE '2005-09%'
  task_12:
    - extract_table:
        path: doc/circuits.md
        name: circuits
        columns: {id: its number, country: country}
        key: [id]
    - >
      SELECT 100 * count_if(country = 'Germany') / count(*) FROM races JOIN circuits c ON c.id = circuitId
      WHERE name = 'European Grand Prix'
  task_13:
    - extract_table:
        path: doc/drivers.md
        name: drivers
        columns: {id: its number, forename: forename, surname: surname}
        key: [id]
    - >
      SELECT forename, surname FROM qualifying JOIN races r USING (raceId) JOIN circuits c USING (circuitId)
      JOIN drivers d ON d.id = driverId WHERE year = 2008 AND c.name = 'Marina Bay Street Circuit'
      QUALIFY rank() OVER (ORDER BY q3) = 1
  task_14: >
    SELECT round(arg_max("Identity Theft", Year) / arg_min("Identity Theft", Year), 4)
    FROM "2024_CSN_Number_of_Reports_by_Type"
  task_15: >
    SELECT sum(regexp_replace("Total $ Loss", '[$,M]', '', 'g')::INT) FROM "2024_CSN_Fraud_Reports_by_Payment_Method"
    WHERE "Total $ Loss" LIKE '$%M'
  # The file's first two headers are swapped.
  task_16: >
    SELECT Year FROM "2024_CSN_Top_Three_Identity_Theft_Reports_by_Year" GROUP BY 1
    QUALIFY rank() OVER (ORDER BY arg_max("# of Reports", "Theft Type") / arg_min("# of Reports", "Theft Type") DESC) = 1
  task_17: SELECT Year FROM "2024_CSN_Number_of_Reports_by_Type" WHERE Fraud >= "Identity Theft" + Other
  task_18: >
    SELECT round(sum("# of Reports") / (SELECT column_2 FROM "2024_CSN_Fraud_Reports_by_Amount_Lost"
      WHERE column_1 = 'Reports with $ Loss'), 3)
    FROM "2024_CSN_Fraud_Reports_by_Amount_Lost_line9" WHERE "Amount Lost" SIMILAR TO '.* - \$[1-5]00'
  task_19:
    - execute_python:
        code: |
          charges = tables["insurance"].charges
          low, high = charges.quantile([0.25, 0.75])
          far = charges[~charges.between(low - 1.5 * (high - low), high + 1.5 * (high - low))]
          result = pd.DataFrame([{"total": len(far), "mean": far.mean(), "median": far.median()}])
    - answer: {variable: result}
  task_20: >
    SELECT brand_name FROM hotel_data WHERE review_count >= 100 AND brand_name IS NOT NULL AND star_rating IS NOT NULL
    GROUP BY 1 HAVING count(*) >= 10 QUALIFY rank() OVER (ORDER BY avg(star_rating) DESC, count(*) DESC) = 1
  task_21: >
    SELECT count_if(abs(z) > 3) FROM (SELECT (Balance - avg(Balance) OVER ()) / stddev_pop(Balance) OVER () AS z FROM Credit)
  task_22: >
    SELECT "Fiscal Year 2018 % of Total" - "Fiscal Year 2017 % of Total" FROM report WHERE "Unnamed: 0" = 'APAC'
  task_23: SELECT 100 * (sum("2019") / sum("2018") - 1) FROM "table"
  task_24: >
    SELECT ("December 27, 2019" + "Fiscal Year Ended December 28, 2018" + "Fiscal Year Ended December 29, 2017") / 3
    FROM report WHERE "Unnamed: 0" = 'Net income'
  task_101: >
    WITH areas AS (
      SELECT regexp_replace(regexp_replace("Metropolitan statistical area", ' MSA$', ''), '[^\pL]', '', 'g') AS area
      FROM metropolitan_statistics_table1 WHERE "2020 census" + ("2024 estimate" - "2020 census") * 3 / 4 > 1000000
    ), thefts AS (
      SELECT DISTINCT "# of Reports" AS reports,
        regexp_replace(regexp_replace("Metropolitan Area", ' M\w+ Statistical Area$', ''), '[^\pL]', '', 'g') AS area
      FROM "State MSA Identity Theft data")
    SELECT round(avg(reports), 4) FROM thefts SEMI JOIN areas USING (area)
  task_102: >
    SELECT sum("# of Reports") FROM (SELECT DISTINCT "Metropolitan Area", "# of Reports"
      FROM "State MSA Identity Theft data" WHERE regexp_matches("Metropolitan Area", ', [A-Z]{2}-[A-Z]{2}'))
  task_103: >
    SELECT round(median(2 ** Log2_variant_per_Mbp), 4) FROM "1-s2.0-S0092867420301070-mmc1"
    WHERE Histologic_type = 'Serous' AND Case_excluded = 'No'
  task_106: >
    WITH noaa AS (SELECT Date // 100 AS Year, sum("Number of Fires") AS fires, sum("Acres Burned") AS acres
      FROM noaa_wildfires_monthly_stats GROUP BY 1)
    SELECT round(corr(noaa.fires - replace(n.Fires::VARCHAR, ',', '')::INT,
      noaa.acres - regexp_replace(n.Acres::VARCHAR, '\D', '', 'g')::INT), 3)
    FROM noaa JOIN nifc_wildfires n USING (Year)
  task_107:
    - search_docs: {query: fee fixed_amount rate, path: manual.md}
    - search_docs: {query: Eating Places and Restaurants}
    - >
      SELECT round(avg(fixed_amount + rate * 10 / 10000), 6) FROM fees WHERE card_scheme = 'GlobalCard'
      AND (account_type = '[]' OR account_type LIKE '%"H"%')
      AND (merchant_category_code = '[]' OR list_contains(merchant_category_code::INT[],
        (SELECT mcc::INT FROM merchant_category_codes WHERE description = 'Eating Places and Restaurants')))
  task_108:
    - search_docs: {query: Consolidated Statements of Earnings Net sales Cost of sales}
    - search_docs: {query: Consolidated Balance Sheets Receivables Inventories}
    - read_doc: {path: GENERALMILLS_2019_10K.pdf, offset: 167000, max_chars: 3500}
    - >
      SELECT round(365 * (1559.3 + 1642.2) / 2 / 11108.4 + 365 * (1679.7 + 1684.2) / 2 / 16865.2
        - 365 * (2854.1 + 2746.2) / 2 / (11108.4 + 1559.3 - 1642.2), 2)
  task_110:
    - search_docs: {query: fee fixed_amount rate, path: manual.docx}
    - >
      SELECT round(avg(fixed_amount + rate * 10 / 10000), 6) FROM fees
      WHERE card_scheme = 'GlobalCard' AND is_credit IS NOT false
  task_121:
    - search_docs: {query: ap-index, path: omni2.text}
    - extract_table:
        path: TLE/43180.tle
        name: orbit
        columns: {epoch: the epoch as YYDDD.DDDDDDDD, motion: the mean motion in revolutions a day}
    - >
      WITH axes AS (
        SELECT round((epoch - 24001) * 24) AS hour, cbrt(398600.4418 / (motion * 2 * pi() / 86400) ** 2) AS axis, epoch
        FROM orbit
      ), drag AS (SELECT hour, axis - lag(axis) OVER (ORDER BY epoch) AS change FROM axes)
      SELECT lag FROM drag, range(49) lags(lag)
      JOIN omni2_2024 ON (column_2 - 1) * 24 + column_3 = hour - lag
      GROUP BY lag QUALIFY rank() OVER (ORDER BY regr_r2(change, column_50) DESC) = 1
  task_122: >
    WITH months AS (
      SELECT try_cast(Year AS INT) AS year, try_cast(Jun AS DOUBLE) AS jun, try_cast(Jul AS DOUBLE) AS jul,
        try_cast(Aug AS DOUBLE) AS aug
      FROM monthly_precipitations_chatham WHERE try_cast(Year AS INT) IS NOT NULL
    ), summers AS (
      SELECT year, coalesce(jun, median(jun) OVER ()) + coalesce(jul, median(jul) OVER ())
        + coalesce(aug, median(aug) OVER ()) AS rain FROM months)
    SELECT round(100 * avg((lower(Violation::VARCHAR) IN ('yes', 'true'))::INT), 2) FROM "water-body-testing"
    WHERE Community = 'Chatham' AND "Beach Name" LIKE 'Bucks Creek%' AND Year = (SELECT arg_max(year, rain) FROM summers)
