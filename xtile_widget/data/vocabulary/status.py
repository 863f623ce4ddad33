"""The values of a status column, by kind. A whole cell must match, ignoring case, accents and punctuation."""

from xtile_widget.data.vocabulary.missing import MISSING_STATUSES

STATUS_VALUES = {
    "yes": "1, true, t, yes, y, 是, 有, ja, j, wahr, oui, vrai, sí, verdadero, sim, verdadeiro, はい, あり, 有り, 예, "
    "네, 유, 있음, "
    "checked",  # REDCap
    "no": "0, false, f, no, n, 否, 无, 無, nein, falsch, non, faux, falso, não, いいえ, なし, 無し, 아니오, 아니요, "
    "무, 없음, unchecked",
    "death": "dead, deceased, died, death, expired, exitus, 死亡, 死, 已死亡, 去世, 已故, tot, verstorben, gestorben, "
    "tod, décédé, décédée, décédé(e), décès, dcd, mort, morte, muerto, muerta, muerte, fallecido, fallecida, "
    "defunción, óbito, morto, morta, falecido, falecida, 死去, 사망",
    "death of the disease": "died of disease, dead of disease, dod, died of cancer, cancer death, 因病死亡, 肿瘤死亡, "
    "tumorbedingt verstorben, décès par cancer, muerte por cáncer, óbito por câncer, 原病死, 癌死, 암 사망, "
    "dead with tumor, "  # cBioPortal
    "dead (attributable to this cancer dx), dead (attributable to causes other than this cancer dx)",  # SEER
    "other death": "died of other causes, died of other cause, dead of other causes, dead of other cause, doc, dooc, "
    "other death, death from other causes, death from other cause, non-cancer death, death without relapse, "
    "death without recurrence, death in remission, non-relapse death, 其他原因死亡, 非肿瘤死亡, andere todesursache, "
    "an anderer ursache verstorben, décès d'autre cause, décès autre cause, muerte por otra causa, "
    "muerte por otras causas, óbito por outra causa, óbito por outras causas, 他病死, 他因死, 기타 사망, "
    "다른 원인 사망",
    "relapse": "relapse, relapsed, recurrence, recurred, progression, progressed, 复发, 復發, 进展, rezidiv, progress, "
    "récidive, rechute, recaída, recidiva, progresión, progressão, 再発, 増悪, 재발, 진행, "
    "recurred/progressed",  # cBioPortal
    "event": "event, 事件, ereignis, événement, evento, イベント, 사건",
    "no event": "alive, living, censored, censor, survived, surviving, survival, survivor, no event, event-free, "
    "no death, not dead, no relapse, no recurrence, no progression, disease-free, relapse-free, recurrence-free, "
    "progression-free, ned, awd, no evidence of disease, alive with disease, alive without disease, "
    "lost to follow-up, lost to followup, lost, ltfu, "
    "存活, 生存, 活, 健在, 在世, 删失, 截尾, 失访, 未死亡, 未复发, 无复发, 无进展, "
    "lebt, lebend, lebendig, am leben, zensiert, kein ereignis, kein rezidiv, rezidivfrei, "
    "vivant, vivante, vivant(e), en vie, censuré, perdu de vue, pas de récidive, "
    "vivo, viva, censurado, censura, sin recaída, sin recidiva, sem recidiva, pérdida de seguimiento, "
    "perda de seguimento, 生存中, 打ち切り, 無再発, 再発なし, 생존, 중도절단, 무재발, "
    "diseasefree, alive or dead tumor free, "  # cBioPortal
    "alive or dead of other cause, alive or dead due to cancer",  # SEER
    "unknown": MISSING_STATUSES,
}

# Registries use these codes for an unknown status, so in a column of several codes they are not assumed to be censored.
UNKNOWN_CODES = ("9", "88", "98", "99", "888", "998", "999", "9999", "-1", "-9", "-99", "-999")

# If a column's name contains one of these stems, 1 or "yes" may well mean that there was no event.
OPPOSITE_STEMS = (
    "censor, censur, cnsr, zensi, zensur, alive, living, survived, survivor, eventfree, diseasefree, lebt, lebend, "
    "uberlebt, amleben, 在世, vivant, 存活, 删失, 截尾, 是否生存, 健在, "
    "打ち切り, 打切, 절단, 생존여부, 生存有無, 生存の有無"
)
