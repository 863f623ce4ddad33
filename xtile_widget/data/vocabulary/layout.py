"""Words for what surrounds the data in a file: summaries below them, units above them, and annotation beside genes.

Case, accents, spaces and punctuation do not count.
"""


def _words(*lines: str) -> tuple[str, ...]:
    return tuple(word for line in lines for word in line.split(", "))


# None of these is the name of a person or a gene, so the word alone marks a final row as a summary.
SUMMARIES = _words(
    "total, totals, grand total, subtotal, sum, mean, means, average, avg, median, standard deviation, std dev, stdev",
    "st dev, standard error, variance, minimum, maximum, range, iqr, interquartile range, count, summary, statistics",
    "合计, 总计, 小计, 总和, 求和, 总数, 均值, 均数, 平均, 平均值, 平均数, 中位数, 中位值, 中值",
    "标准差, 标准偏差, 标准误, 方差, 最小值, 最大值, 范围, 四分位距, 例数, 计数, 總計, 中位數, 標準差",
    "gesamt, insgesamt, summe, gesamtsumme, gesamtergebnis, mittelwert, durchschnitt, standardabweichung, stabw",
    "std abw, standardfehler, varianz, spannweite, anzahl",
    "somme, totaux, total général, moyenne, médiane, écart-type, erreur type, étendue, effectif",
    "suma, totales, total general, media, promedio, mediana, desviación estándar, desviación típica, desv est",
    "error estándar, varianza, mínimo, máximo, rango, recuento",
    "soma, totais, total geral, desvio padrão, erro padrão, variância, amplitude, contagem",
    "合計, 総計, 小計, 平均値, 中央値, 標準偏差, 標準誤差, 分散, 最小値, 最大値, 範囲, 件数, 症例数",
    "합계, 총계, 소계, 총합계, 평균, 평균값, 중앙값, 중위수, 중간값, 표준편차, 표준오차, 분산",
    "최솟값, 최소값, 최댓값, 최대값, 범위, 개수",
)
# These may also be initials, names, genes or responses, so the row's position or values must confirm them.
SHORT_SUMMARIES = _words(
    "sd, std, se, sem, var, cv, ci, min, max, n, all, overall, mode, missing",
    "mw, md, mittel, moy, et, de, dt, dp, 最小, 最大, 計, 계, 최소, 최대",
)

UNITS = _words(
    "year, years, yr, yrs, y, month, months, mo, mos, mon, week, weeks, wk, wks, day, days, d, hours, h, min, s",
    "mm, cm, m, µm, um, mm2, cm2, m2, mm3, cm3, cc, kg, g, mg, µg, ug, ng, pg, l, dl, ml, µl, fl, u, iu",
    "mol, mmol, µmol, umol, nmol, pmol, fmol, meq, miu, ku, gy, mmhg, kpa, bpm, cells, copies, percent, points",
    "score, ratio, count, n, unit, units, tpm, fpkm, rpkm, cpm",
    "岁, 周岁, 年, 月, 个月, 周, 天, 日, 厘米, 毫米, 公斤, 千克, 个, 枚, 分, 单位",
    "jahre, jahr, monate, monat, wochen, tage, prozent, punkte, anzahl, einheit",
    "ans, années, mois, semaines, jours, unité",
    "años, meses, semanas, días, unidad, anos, unidade",
    "歳, 才, ヶ月, か月, カ月, ヵ月, 週, 個, 点, 単位",
    "세, 년, 개월, 월, 주, 일, 개, 점, 단위",
)

# Columns that describe a gene, even if numeric, in featureCounts, GCT, BioMart, Xena, limma and DESeq2.
GENE_ANNOTATION = _words(
    "chr, chrom, chromosome, chromosome name, seqnames, start, end, stop, chromStart, chromEnd, start position",
    "end position, gene start, gene end, position, strand, length, width, gene length, effective length, exon length",
    "transcript length, gc, gc content, description, gene type, gene biotype, biotype, locus id, cytoband, gene title",
    "genomic coordinate, baseMean, AveExpr, logFC, log2FC, log2FoldChange, lfcSE, p value, padj, adj P Val, fdr",
    "q value, detection pval",
    "染色体, 长度, 基因长度, 起始位置, 终止位置, 描述, 長さ, 遺伝子長, 염색체, 길이",
    "chromosom, länge, genlänge, beschreibung, longueur, cromosoma, longitud, cromossomo, comprimento",
)
# The clinical fields that Xena lists among the genes. These are matched exactly.
XENA_ANNOTATION = _words(
    "samples, _PATIENT, _INTEGRATION, _EVENT, _TIME_TO_EVENT, _TIME_TO_EVENT_UNIT, _OS, _OS_IND, _OS_UNIT",
    "_RFS, _RFS_IND, _RFS_UNIT, OS, OS.time, DSS, DSS.time, DFI, DFI.time, PFI, PFI.time, Redaction",
    "sample_type, sample_type_id, _sample_type, _primary_site, _primary_disease, _cohort, _study, _gender",
)

# Headings of gene symbols, the most reliable first, from GEO, Affymetrix, Illumina, Agilent, BioMart and HGNC.
SYMBOL_HEADINGS = (
    ("Gene symbol", "Gene symbols", "Symbol", "Symbols", "HGNC symbol", "Hugo symbol", "Approved symbol"),
    ("ILMN_Gene", "gene_assignment", "external_gene_name"),
    ("Gene name", "Gene", "Genes"),
)
PROBE_HEADINGS = (
    *("ID", "ID_REF", "Probe ID", "Probe", "Probes", "Probe set ID", "Probe set", "Probe name"),
    *("transcript_cluster_id", "ensembl_gene_id", "Gene stable ID"),
)
