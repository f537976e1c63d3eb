"""Words and marks that stand for a missing value. All but `ALSO_NAMES` are compared in lower case."""

NULL_WORDS = frozenset({"na", "n/a", "#n/a", "#na", "<na>", "null", "nan", "nat", "\\n"})
"""Words that are read as missing in a column of any type."""

ALSO_NAMES = tuple(sorted(word.capitalize() for word in NULL_WORDS if word.isalpha()))
"""No program writes a null as a name is written. In a text column, `Na` is sodium, and `Nat` and `Null` are people."""

MARKS = frozenset({"?", "??", "???", "-", "--", "---", "–", "—", ".", "..", "...", "…", "_", "n.a.", "n.a"})
SPREADSHEET_ERRORS = frozenset({"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})


ZERO_WORDS = frozenset({"none", "nil"})
INFINITIES = frozenset({"inf", "-inf", "+inf", "infinity", "-infinity"})
NOT_A_VALUE = MARKS | SPREADSHEET_ERRORS | ZERO_WORDS | INFINITIES
"""Cells that may be missing among numbers and dates. Among labels, `None` or `-` may be an answer."""

IN_OTHER_LANGUAGES = """
    暂无数据|暂无|暂无信息|暫無資料|暫無|无数据|無資料|無數據|没有数据|缺失|缺失值|不详|不詳|未提供|未填写|未填|空值
    不明|データなし|データ無し|欠損|欠測|未回答|無回答|未記入|未入力|情報なし|該当なし
    모름|미상|불명|결측|결측치|무응답|정보없음|정보 없음|자료없음|자료 없음|데이터 없음|알 수 없음
    нет данных|нет информации|нет сведений|неизвестно|не указано|не указан|отсутствует|данные отсутствуют|н/д
    немає даних|невідомо|няма данни|nema podataka|nepoznato|brak danych|nieznany|nieznane|nie dotyczy
    neznámý|neznámé|neuvedeno|není k dispozici|nincs adat|ismeretlen|necunoscut|fără date|lipsă
    keine angabe|keine angaben|keine daten|nicht verfügbar|nicht bekannt|nicht angegeben|fehlt|fehlend|k.a.|k. a.
    onbekend|geen gegevens|geen data|niet beschikbaar|okänd|okänt|saknas|uppgift saknas|ukendt|ukjent|mangler|uoplyst
    ei tietoa|tuntematon|puuttuu|teadmata|nav datu|nėra duomenų|άγνωστο|μη διαθέσιμο|χωρίς δεδομένα
    inconnue|non renseigné|non renseignée|non disponible|non communiqué|non précisé|manquant|pas de données
    desconocida|sin datos|sin dato|sin información|no disponible|no informado|no consta|no sabe|se desconoce|ns/nc
    sem dados|sem dado|sem informacao|não disponível|indisponível|não consta|não informada
    sconosciuto|non disponibile|non specificato|non pervenuto|mancante|nessun dato|dato mancante
    bilinmiyor|veri yok|bilgi yok|belirtilmemiş|mevcut değil|tidak diketahui|tidak ada data|tidak tersedia|tiada data
    không rõ|không có dữ liệu|không xác định|ไม่ทราบ|ไม่มีข้อมูล|ไม่ระบุ|अज्ञात|उपलब्ध नहीं|অজানা|haijulikani
    غير معروف|غير متوفر|غير متاح|لا توجد بيانات|نامشخص|نامعلوم|לא ידוע|אין נתונים|חסר
"""

ONLY_AMONG_VALUES = frozenset(
    {
        *("nd", "n.d.", "n.d", "nr", "n.r.", "nc", "n.c.", "s/d", "s/i", "n.v.", "n.v.t.", "b.d.", "k.a", "ka"),
        *("not sure", "no idea", "unsure", "not applicable", "no value", "blank", "empty", "refused"),
    }
)
"""Words that mean "missing" among numbers and dates. Among labels they are codes, or answers."""

UNKNOWN_WORDS = frozenset(
    {
        *(word for line in IN_OTHER_LANGUAGES.strip().splitlines() for word in line.strip().split("|")),
        *("unknown", "unk", "missing", "undefined", "unspecified", "unavailable", "tbd", "tba", "n/d"),
        *("not available", "not known", "not specified", "not provided", "not recorded", "not reported"),
        *("not stated", "not given", "no data", "no info", "no information", "(blank)", "(null)", "(none)"),
        *("don't know", "dont know", "do not know", "no answer", "not answered", "no response", "não sabe"),
        *("(empty)", "unknown/invalid", "error", "xna", "desconhecido", "desconhecida", "não informado"),
        *("nao informado", "sem informação", "ignorado", "desconocido", "unbekannt", "inconnu", "未知"),
    }
)
"""Words that the reader keeps, and that readiness reports as disguised missing values."""

GAP_WORDS = NULL_WORDS | NOT_A_VALUE | UNKNOWN_WORDS
"""All that says "no value" in a column of numbers or dates. Such a cell does not count as one that fails to fit."""
