# Scripted moves for agent_calls.py. A model wrote them with the tables' known faults in sight.
# `finding` is a finding's kind and column, and the script puts its number there. `step` is an op and a column.
# `expect` holds the outcomes that the moves must reach: states of findings, and SQL on the clean table.

- file: brazil_houses_to_rent.csv
  target: rentamount
  shows: a mapping, a leak's formula, a derived column, a rule
  moves:
    - submit_evaluation:
        summary: Charges that are included count as nothing. The insurance is priced from the rent.
        confirm:
          - {finding: "target_leakage:fireinsurance", reason: The premium is a share of the rent.}
        add:
          - {kind: numeric_as_text, column: hoa, mapping: {Incluso: 0, Sem info: null}, reason: Included means no charge.}
          - {kind: numeric_as_text, column: propertytax, mapping: {Incluso: 0}, reason: Included means no charge.}
          - {kind: target_leakage, column: total, formula: total - hoa - propertytax - fireinsurance, reason: It is the sum.}
          - {kind: derived_column, name: charges, expression: hoa + propertytax, reason: Dear flats have high charges.}
        rules:
          - {rule: area > 0, reason: Every home has an area.}
  expect:
    states: {"numeric_as_text:hoa": fixed, "target_leakage:fireinsurance": fixed, "proposed_rule:area": noted}
    clean:
      - count(*) FILTER (hoa IS NULL) = 56
      - count(propertytax) = count(*)
      - bool_and(charges = hoa + propertytax)

- file: flight_fares.xlsx
  target: Price
  shows: two names for one thing, an extract, a confirmed reading
  moves:
    - submit_evaluation:
        summary: Delhi and New Delhi are one airport. A flight that is non-stop has no stops.
        confirm:
          - {finding: "numeric_as_text:Total_Stops", reason: Non-stop is none.}
          - {finding: "disguised_missing:Additional_Info", reason: It says that nothing is known.}
        add:
          - {kind: inconsistent_categories, column: Destination, mapping: {New Delhi: Delhi}, reason: Both are DEL.}
          - {kind: compound_values, column: Route, extract: '→ (\w+) →', name: first_stop, reason: The hub bears on the fare.}
  expect:
    states: {"inconsistent_categories:Destination": fixed, "compound_values:Route": fixed}
    clean:
      - count(*) FILTER (Destination = 'New Delhi') = 0
      - min(Total_Stops) = 0
      - bool_and((first_stop IS NULL) = (Total_Stops = 0))

- file: ask_a_manager_2023.csv
  target: Annual salary (gross)
  shows: a conversion of the target by another column's unit, single merge groups
  moves:
    - submit_evaluation:
        summary: Salaries are in several currencies. The rates are rough, so please check them.
        confirm:
          - {finding: "inconsistent_categories:City", only: [NYC], reason: It is New York City.}
          - {finding: "inconsistent_categories:Country", reason: It is one country.}
        add:
          - kind: mixed_units
            column: Annual salary (gross)
            convert_by: Currency
            unit: USD
            factors: {USD: 1, CAD: 0.74, GBP: 1.25, EUR: 1.08, AUD/NZD: 0.65, CHF: 1.11, SEK: 0.095, JPY: 0.007}
            reason: The column Currency names each salary's currency.
          - {kind: strong_predictor, column: Additional monetary compensation, reason: "Is the bonus known first?"}
  expect:
    states:
      "mixed_units:Annual salary (gross)": open
      "strong_predictor:Additional monetary compensation": open
    clean:
      - count(*) FILTER (City = 'NYC') = 0
      - count(*) FILTER (City = 'Washington DC') > 0
      - max("Annual salary (gross)") = 10000000

- file: citibike_trips.csv
  target: Trip Duration
  shows: a missed code, leaks that are known only afterwards, an expression, a wrong item that is mended
  moves:
    - submit_evaluation:
        summary: Where a trip ends is known only once it has ended.
        add:
          - {kind: disguised_missing, column: Gender, values: [0], reason: It is the code for unknown.}
          - {kind: target_leakage, column: End Station Name, reason: It is written when the bicycle is docked.}
          - {kind: target_leakage, column: End Station ID, reason: It is written when the bicycle is docked.}
          - {kind: derived_column, name: age, expression: 'year("Start") - "Birth Year"', reason: Age bears on speed.}
    - submit_evaluation:
        summary: Where a trip ends is known only once it has ended.
        add:
          - {kind: derived_column, name: age, expression: 'year("Start Time") - "Birth Year"', reason: Age bears on speed.}
  expect:
    states: {"disguised_missing:Gender": fixed, "target_leakage:End Station Name": open}
    clean:
      - count(*) FILTER (Gender IS NULL) = 111
      - bool_and(age = 2017 - "Birth Year")

- file: magicbricks_rent.csv
  target: Rent
  shows: the transformer inserts a step
  moves:
    - submit_evaluation:
        summary: Two cells give only the floor.
        confirm:
          - {finding: "inconsistent_categories:Area Locality", reason: They are spellings of the same places.}
        for_transformer: Floor has cells with no height. Let the parts read them too.
    - apply_steps:
        before: {step: "extract:Floor"}
        steps:
          - {op: replace_text, column: Floor, old: '^(\w+)$', new: '\1 out of 1', regex: true}
    - finish: {summary: Every floor is now read.}
  expect:
    states: {"inconsistent_categories:Area Locality": fixed}
    clean:
      - count(Floor_2) = count(*)
