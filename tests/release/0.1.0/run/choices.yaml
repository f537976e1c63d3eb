# Edit this file, and pass it to `datavet readiness --choices`, on this table or a later one.
format: 1

# To accept an offer, remove the # before its key.
accept:
  # Whether it is filled gives the target away: 78 of the 81 training rows with a value are 'delayed', against 0% of the others. Leave 'refund_code' out of the features.
  - target_leakage:refund_code:guess
  # It holds 0 in 13 cells (6.3%). The other values run from 40 to 89. Treat 0 as missing.
  - disguised_missing:height:guess
  # Something that means 'no value' passes for a value in 43 cells (20.9%). It may also be a real answer. Treat 'unknown' as missing.
  #- disguised_missing:service:guess
  # Something that means 'no value' passes for a value in 2 cells (1%). It may also be a real answer. Treat 'unknown' as missing.
  - disguised_missing:arrival:guess
  # 2 spellings stand for 1 label; a less common spelling is used in 1 cell (0.5%). Use one spelling for each label.
  #- inconsistent_categories:arrival:guess

# A refused finding changes nothing, and is no longer open. Refusing also undoes a proven repair.
refuse:
  - inconsistent_categories:service

# A kind takes effect once you change it, or remove `inferred`.
# kind: quantity | count | category | code | date | text
# missing: [0, 99999]    use: true | false    merge: {New York: [NYC, N.Y.]}
columns:
  parcel_id: {kind: code, inferred: code}  # identifier
  sent: {kind: date, inferred: date}
  weight: {kind: quantity, inferred: quantity}
  grade: {kind: category, inferred: category, use: false}
  service: {kind: category, inferred: category}
  height: {kind: count, inferred: count}
  stops: {kind: category, inferred: count, missing: [999, 17]}
  refund_code: {kind: category, inferred: category}
  arrival:  # target
    kind: category
    inferred: category
    merge:  # To merge one group, remove the # before it.
      delayed: [dleayed]
