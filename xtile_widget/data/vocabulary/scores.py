"""Parts of the names of fitted scores, in lower case and without spaces or punctuation."""

FITTED_SCORES = (
    *("riskscore", "riskindex", "totalpoint", "nomogram", "linearpredictor", "prognosticscore", "radscore"),
    *("coxscore", "lassoscore", "modelscore", "predictedrisk"),
    *("riskgroup", "survivalat", "cumulativeincidenceat"),  # As in the columns that a study adds to its table.
    *("风险评分", "风险得分", "危险评分", "列线图", "risikoscore", "scorederisque", "puntuaciónderiesgo"),
    *("escorederisco", "リスクスコア", "ノモグラム", "위험점수", "노모그램"),
)
