"""The ways in which a cell says that its value is missing.

`NA_VALUES` are written by software and are missing in any column. The other lists hold words that people type, which
may also be a category of their own, so each list applies only to one kind of column.
"""

_GENERAL = ("", ".", "--", "'--", "NA", "N/A", "NaN", "null", "<NA>", "#NULL!")
_TCGA = ("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]")
_EXCEL = ("#N/A", "#NV", "#N/D", "#N/B", "#I/T", "#SAKNAS!", "#PUUTTUU!", "#Н/Д", "#YOK", "#HIÁNYZIK")
NA_VALUES = frozenset(
    spelling for word in (*_GENERAL, *_TCGA, *_EXCEL) for spelling in (word, word.lower(), word.upper())
)

_UNKNOWN = (
    "unknown, missing, na, n/a, no data, not known, not available, not applicable, not recorded, ?, unk, nan, null, "
    "blank(s), not reported, not evaluated, not stated, 未知, 不详, 不詳, 不明, 缺失, "
    "unbekannt, k.a., keine angabe, fehlend, inconnu, inconnue, non renseigné, manquant, desconocido, desconocida, "
    "no consta, sin datos, desconhecido, desconhecida, ignorado, não informado, sem informação, 欠損, 미상, 불명, "
    "모름, 알 수 없음"
)

# These apply to measurements and to value labels. "n.d." is not among them, because it may mean too low to detect.
MISSING_MEASUREMENTS = (
    f"{_UNKNOWN}, ??, ???, n.a., #n/a, blank, not done, not tested, not measured, not assessed, "
    "not evaluable, don't know, dont know, "
    "not documented, not specified, unspecified, unavailable, 未测, 未測, 未查, 未做, 未检测, 未记录, 无数据, 不清楚, "
    "nicht bekannt, fehlt, k. a., nicht bestimmt, nicht erhoben, nicht verfügbar, manquante, non renseignée, "
    "non disponible, non fait, non précisé, se desconoce, sin dato, no disponible, no realizado, faltante, ignorada, "
    "sem dados, não disponível, não realizado, 欠測, 未測定, 未検査, 未実施, 記載なし, データなし, 결측, 알수없음, "
    "미측정, 미시행, 정보 없음, "
    "unknown or size unreasonable"  # SEER
)

MISSING_STATUSES = (
    f"{_UNKNOWN}, n.d., nsp, "
    "not allowed to collect, discrepancy, "  # GDC
    "n/a not first tumor, n/a not seq 0-59, dead (missing/unknown cod), unknown/missing/invalid cod"  # SEER
)
