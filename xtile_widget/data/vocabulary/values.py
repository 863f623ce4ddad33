"""Units, limits, ranges and missing-value codes that occur among measurements. Words are in lower case."""

_SPELLINGS_OF_UNITS = {
    "%": "percent pct prozent 퍼센트",
    "years": "year yr yrs y yo jahr jahre jahren j an ans année années año años ano anos 岁 歲 周岁 歳 才 年 세 살 년",
    "months": "month mo mos monat monate monaten mois mes meses mês 月 个月 個月 ヶ月 か月 カ月 ヵ月 개월",
    "weeks": "week wk wks woche wochen semaine semaines semana semanas 周 週 週間 주",
    "days": "day tag tage tagen jour jours día días dia dias 天 日 일",
    "hours": "hour h hr hrs stunden heures horas 小时 時間 시간",
    "mm": "毫米",
    "cm": "厘米 公分",
    "kg": "公斤 千克",
    "nodes": "node 枚 个 個 개",
    "points": "point punkte puntos pontos 分 点 점",
} | dict.fromkeys(("‰", "μm", "g", "mg", "μg", "ng", "pg", "ml", "fl", "cc", "cm2", "cm3", "mm2", "mm3"), "")
_SPELLINGS_OF_UNITS |= dict.fromkeys(("m2", "gy", "mmhg", "kpa", "iu", "u", "°c", "bpm", "min", "mmol", "μmol"), "")
UNITS = {spelling: unit for unit, others in _SPELLINGS_OF_UNITS.items() for spelling in (unit, *others.split())}

# Words after a number that make it a limit, as in "85 and over".
OR_MORE = ("+", "or more", "and over", "or older", "und mehr", "und älter", "et plus", "ou plus", "o más", "y más")
OR_MORE_OR_LESS = dict.fromkeys((*OR_MORE, "ou mais", "及以上", "以上", "이상"), "≥") | dict.fromkeys(
    ("or less", "oder weniger", "ou moins", "o menos", "ou menos", "及以下", "以下", "未満", "이하", "미만"), "<"
)
# Words before a number that make it a limit, as in "less than 5".
LESS_OR_MORE_THAN = dict.fromkeys(
    ("less than", "under", "below", "小于", "小於", "低于", "unter", "kleiner als", "inf à", "inférieur à"), "<"
)
LESS_OR_MORE_THAN |= dict.fromkeys(("moins de", "menor de", "menor que", "menos de", "inferior a"), "<")
LESS_OR_MORE_THAN |= dict.fromkeys(
    ("more than", "over", "above", "大于", "大於", "高于", "über", "größer als", "sup à", "supérieur à", "plus de"), ">"
)
LESS_OR_MORE_THAN |= dict.fromkeys(("mayor de", "mayor que", "más de", "maior que", "mais de", "superior a"), ">")
RANGE_WORDS = ("-", "–", "—", "~", "〜", "to", "bis", "à", "a", "至", "到")

# Registries fill a field with nines for a missing value, and count down for other reasons for missingness.
NINES = (9, 99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 99999, 999999)
HIGH_CODES = (*NINES, 88, *range(95, 99), 777, 888, *range(988, 999), 7777, 8888, *range(9988, 9999), 88888, 99998)
LOW_CODES = (-1, -7, -8, -9, -77, -88, -98, -99, -888, -998, -999, -9999, -99999)

# The names of sampling weights in NHANES, NHIS, IPUMS, BRFSS, KNHANES and HRS, and in general.
SURVEY_WEIGHTS = (
    r"wt(?:mec|int|saf|dr)\w*|wtfa\w*|\w*(?:mort|per|samp|final)(?:wt|weight)|_llcpwt|wt_(?:itvex|tot)|r\d+wtresp"
    r"|(?:sampling|survey|svy|design)[ _.]?(?:weights?|wt)|pweight|ipt?w"
)
