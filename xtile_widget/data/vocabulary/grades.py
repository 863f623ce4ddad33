"""Ordinal scales, each from its lowest level to its highest, in lower case. Synonyms are separated by "|"."""

ORDINAL_SCALES = (
    (
        "no|n|false|negative|neg|-|absent|none|否|无|阴性|nein|negativ|non|négatif|negativo|não|なし|陰性|음성",
        "yes|y|true|positive|pos|+|present|是|有|阳性|ja|positiv|oui|positif|sí|positivo|sim|あり|陽性|양성",
    ),
    (
        "very low",
        "low|低|niedrig|faible|bajo|baixo",
        "mid-low",
        "intermediate|medium|middle|moderate|中|mittel|moyen|medio|médio",
        "mid-high",
        "high|高|hoch|élevé|alto",
        "very high",
    ),
    (
        "well|well differentiated|高分化",
        "moderate|moderately differentiated|中分化",
        "poor|poorly differentiated|低分化",
        "undifferentiated|未分化",
    ),
    ("in situ", "localized|localised", "regional", "distant"),
)
