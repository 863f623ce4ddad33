"""Words for the control arm, in lower case."""

UNTREATED = frozenset(
    {
        *("0", "false", "no", "n", "none", "control", "placebo", "untreated", "observation", "obs"),
        *("无", "否", "对照", "对照组", "安慰剂", "未治疗"),
        *("nein", "keine", "kontrolle", "unbehandelt"),
        *("non", "aucun", "témoin", "contrôle"),
        *("ninguno", "não", "nenhum", "controle"),
        *("なし", "無", "対照", "プラセボ"),
        *("없음", "아니오", "대조군", "위약"),
    }
)
