"""Words and marks that stand for a missing value. All but `ALSO_NAMES` are compared in lower case."""

NULL_WORDS = frozenset({"na", "n/a", "#n/a", "#na", "<na>", "null", "nan", "nat", "\\n"})
"""Words that are read as missing in a column of any type."""

ALSO_NAMES = ("Na", "Nan", "Nat")
"""Exceptions to `NULL_WORDS` in a text column, in exactly this case: sodium, and two given names."""

MARKS = frozenset({"?", "??", "???", "-", "--", "---", "–", "—", ".", "..", "...", "…", "_", "n.a.", "n.a"})
SPREADSHEET_ERRORS = frozenset({"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})

NOT_A_VALUE = MARKS | SPREADSHEET_ERRORS | {"none", "nil", "inf", "-inf", "+inf", "infinity", "-infinity"}
"""Cells that are read as missing only among numbers and dates. Among labels, `None` or `-` may be an answer."""

ZERO_WORDS = frozenset({"none", "nil"})
"""Beside a few counts from 1, with no 0, these may mean zero."""
MOST_COUNTS_BESIDE_NONE = 10

UNKNOWN_WORDS = frozenset(
    {
        *("unknown", "unk", "missing", "undefined", "unspecified", "unavailable", "tbd", "tba", "n/d"),
        *("not available", "not known", "not specified", "not provided", "not recorded", "not reported"),
        *("not stated", "not given", "no data", "no info", "no information", "(blank)", "(null)", "(none)"),
        *("don't know", "dont know", "do not know", "no answer", "not answered", "no response", "não sabe"),
        *("(empty)", "unknown/invalid", "error", "xna", "desconhecido", "desconhecida", "não informado"),
        *("nao informado", "sem informação", "ignorado", "desconocido", "unbekannt", "inconnu", "未知"),
    }
)
"""Words that the reader keeps, and that readiness reports as disguised missing values."""
