# Edit this file, and pass it to `datavet readiness --choices`, on this table or a later one.
format: 1

# To accept an offer, remove the # before its key.
accept:
  - duplicate_rows

# A refused finding changes nothing, and is no longer open. Refusing also undoes a proven repair.
refuse:
  - disguised_missing:service

# A kind takes effect once you change it, or remove `inferred`.
# kind: quantity | count | category | code | date | text
# missing: [0, 99999]    use: true | false    merge: {New York: [NYC, N.Y.]}
columns:
