"""The words in the names of follow-up columns, by concept. A name may join several words, as in `rfstime`."""

NAME_WORDS = {
    "time": "time, times, t, duration, length, period, interval, tte, dtime, rtime, stime, 时间, 時間, 期间, 期間, "
    "时长, 期, zeit, dauer, temps, durée, délai, recul, tiempo, duración, tempo, duração, 기간, 시간, "
    "aval",  # CDISC
    "days": "day, days, 天, 日, 天数, 日数, tag, tage, tagen, jour, jours, día, días, 일, 일수",
    "weeks": "week, weeks, wk, wks, 周, 週, 周数, woche, wochen, semaine, semaines, semana, semanas, 주",
    "months": "month, months, mo, mos, mon, mth, mths, 月, 个月, 月数, ヶ月, か月, カ月, monat, monate, monaten, mois, "
    "mes, meses, 개월, 월, 개월수",
    "years": "year, years, yr, yrs, 年, 年数, jahr, jahre, jahren, an, ans, année, années, año, años, 년",
    "date": "date, dt, 日期, 日付, 年月日, datum, fecha, data, 날짜, 일자",
    "last": "last, follow, followup, fu, fup, contact, seen, visit, observation, end, exit, 随访, 隨訪, 末次, 最后, "
    "最終, letzte, letzter, letztes, letzten, kontakt, nachbeobachtung, beobachtung, nachsorge, suivi, dernier, "
    "dernière, dernières, nouvelles, ddn, seguimiento, último, última, contacto, visita, revisión, seguimento, "
    "acompanhamento, contato, consulta, 観察, 追跡, 確認, 추적, 관찰, 최종, 마지막, 방문",
    "start": "start, entry, surgery, operation, op, resection, diagnosis, dx, diag, randomisation, randomization, "
    "enrolment, enrollment, inclusion, baseline, 手术, 手術, 诊断, 确诊, 入组, 开始, diagnose, erstdiagnose, beginn, "
    "chirurgie, diagnostic, intervention, début, cirugía, diagnóstico, inicio, cirurgia, 診断, 登録, 開始, 수술, 진단, "
    "등록, 시작",
    "entry": "entry, enter, start, tstart, begin, enrolment, enrollment, eintritt, entrée, entrada, 入组",
    "age": "age, 年龄, 年齢, alter, edad, idade, 나이, 연령",
    "since": "since, from, after, post, 后, 後, 术后, 術後, seit, nach, depuis, après, desde, tras, após, 후",
    "event": "event, events, e, evt, delta, endpoint, failure, 事件, 终点, ereignis, événement, evento, イベント, 사건",
    "status": "status, stat, fustat, state, outcome, ind, indicator, flag, 状态, 狀態, 状况, 情况, 结局, 是否, "
    "zustand, statut, état, estado, situación, situação, desfecho, 状態, 転帰, 有無, 상태, 여부, 유무",
    "censor": "censor, censored, censoring, cens, cnsr, 删失, 截尾, zensiert, zensur, zensierung, censure, censura, "
    "censurado, 打ち切り, 중도절단",
    "alive": "alive, living, survived, 存活, lebt, lebend, vivant, vie, vivo, viva, sobrevive, sobreviveu, "
    "sobrevivió, sobrevivente, sobreviviente, superviviente, survivant",
    "free": "free, no, not, without, non, ned, remission, 无, 無, 未, frei, freies, ohne, kein, sans, libre, sin, "
    "livre, sem, 무",
    "survival": "survival, surv, srv, 生存, überleben, survie, supervivencia, sobrevida, sobrevivência, 생존",
    "overall": "os, overall, vital, 总, 總, 全, gesamt, global, globale, sg, 전체",
    "death": "death, dead, died, deceased, mortality, dod, dtime, 死亡, 生死, tod, todes, tot, sterbe, verstorben, "
    "décès, décédé, dc, mort, muerte, fallecimiento, fallecido, defunción, exitus, óbito, morte, 사망",
    "relapse": "rfs, dfs, efs, rfi, dfi, rec, recur, recurrence, relapse, rtime, 复发, 无病, 無病, rezidiv, récidive, "
    "rechute, recaída, recidiva, 再発, 재발, 무병",
    "progression": "pfs, pfi, ttp, progression, prog, 进展, progress, progresión, progressão, 増悪, 진행",
    "metastasis": "dmfs, mfs, dm, tdm, meta, metastasis, distant, 转移, metastase, 転移, 전이",
    "specific": "dss, css, bcss, specific, cause, 特异, spezifisch, spécifique, específica, 特異, 특이",
    "filler": "yes, of, to, in, at, the, or, is, up, known, total, patient, disease, 的, の, des, der, bis, zum, "
    "de, du, la, le, en, del, do, da, em, até, hasta, "
    "demographic, diagnoses, "  # GDC
    "seer, recode, classification, study, cutoff, used",  # SEER
}

# The endpoints to which a time or status may refer. If a name mentions several, the first in this list applies.
ENDPOINTS = ("specific", "metastasis", "progression", "relapse", "overall")

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

# Chinese, Japanese and Korean number their months.
MONTHS = (
    "jan, january, januar, jänner, janvier, janv, enero, ene, janeiro",
    "feb, february, februar, février, févr, fév, febrero, fevereiro",
    "mar, march, märz, mrz, mars, marzo, março",
    "apr, april, avril, avr, abril, abr",
    "may, mai, mayo, maio",
    "jun, june, juni, juin, junio, junho",
    "jul, july, juli, juillet, juil, julio, julho",
    "aug, august, août, agosto, ago",
    "sep, sept, september, septembre, septiembre, setembro, set",
    "oct, october, okt, oktober, octobre, octubre, outubro, out",
    "nov, november, novembre, noviembre, novembro",
    "dec, december, dez, dezember, décembre, diciembre, dic, dezembro",
)

SAMPLE_STEMS = "sample, specimen, array, barcode, 样本, 标本, échantillon, muestra, amostra, 検体, 검체, 샘플"
ID_ENDINGS = ("id", "patient", "paciente", "subject", "case")
# A column with one of these endings may hold ids, or may only number the rows.
NUMBER_ENDINGS = ("no", "nr", "number", "nummer", "numero", "号", "번호")
