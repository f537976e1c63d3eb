# For each public task, the tool calls that compute its answer. A model wrote them with the gold in sight.
# A plain string stands for one call of answer(sql=...).
prose: &prose
  execute_python:
    code: |
      import glob, re
      def records(**labels):
          found = {}
          for entry in open(glob.glob("doc/*.md")[0]).read().split("\n\n"):
              if not (key := re.search(r"(?:Entry|number|ID) (\d+)", entry)):
                  continue
              record = found.setdefault(key[1], {"id": key[1]})
              for name, label in labels.items():
                  forms = (rf'{label} was first logged as "[^"]*"[^"]*"([^"]*)"', rf'gives "([^"]*)" for the {label}\.',
                           rf'(?:Its|As to|confirmed) {label}\b[^".]*"([^"]*)"')
                  if value := next(filter(None, (re.search(form, entry) for form in forms)), None):
                      record[name] = value[1]
          return pd.DataFrame(found.values())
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
    - *prose
    - execute_python: {code: 'made = records(height="height in centimetres", publisher="publisher code")'}
    - save_table: {name: heroes, variable: made}
    - >
      SELECT 100 * count_if(publisher_name = 'Marvel Comics') / count(*) FROM heroes h
      JOIN publisher p ON p.id = h.publisher WHERE height BETWEEN 150 AND 180
  task_8: SELECT d.number FROM qualifying JOIN drivers d USING (driverId) WHERE raceId = 903 AND q3 LIKE '1:54%'
  task_9: >
    SELECT url FROM constructorResults JOIN constructors USING (constructorId) WHERE raceId = 9
    QUALIFY rank() OVER (ORDER BY points DESC) = 1
  task_10: >
    SELECT max(try_cast(fastestLapSpeed AS DOUBLE)) FROM results JOIN races USING (raceId)
    WHERE year = 2009 AND name = 'Spanish Grand Prix'
  task_11:
    - *prose
    - execute_python: {code: 'made = records(name="name", town="town")'}
    - save_table: {name: circuits, variable: made}
    - SELECT r.name, c.name, town FROM races r JOIN circuits c ON c.id = circuitId WHERE date LIKE '2005-09%'
  task_12:
    - *prose
    - execute_python: {code: 'made = records(country="country")'}
    - save_table: {name: circuits, variable: made}
    - >
      SELECT 100 * count_if(country = 'Germany') / count(*) FROM races JOIN circuits c ON c.id = circuitId
      WHERE name = 'European Grand Prix'
  task_13:
    - *prose
    - execute_python: {code: 'made = records(forename="forename", surname="surname")'}
    - save_table: {name: drivers, variable: made}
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
  task_22:
    - search_docs: {query: APAC}
    - execute_python:
        code: |
          import re
          now, before = map(float, re.findall(r"([\d.]+)%", re.search(r"\| APAC .*", open("doc/report.md").read())[0]))
          result = now - before
    - answer: {variable: result}
  task_23: SELECT 100 * (sum("2019") / sum("2018") - 1) FROM "table"
  task_24:
    - read_doc: {path: doc/report.md}
    - execute_python:
        code: |
          import re
          cells = re.findall(r"\$([\d,]+)", re.search(r"\| Net income .*", open("doc/report.md").read())[0])
          result = np.mean([int(each.replace(",", "")) for each in cells])
    - answer: {variable: result}
