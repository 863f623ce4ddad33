"""Words for what surrounds the data in a file: summaries below them and annotation beside genes.

Case, accents, spaces and punctuation do not count.
"""


def _words(*lines: str) -> tuple[str, ...]:
    return tuple(word for line in lines for word in line.split(", "))


# A final row with one of these labels is not taken for a patient without a question.
SUMMARIES = _words(
    "total, totals, grand total, subtotal, sum, mean, means, average, avg, median, standard deviation, std dev, stdev",
    "st dev, standard error, variance, minimum, maximum, range, iqr, interquartile range, count, summary, statistics",
    "合计, 总计, 小计, 总和, 求和, 总数, 均值, 均数, 平均, 平均值, 平均数, 中位数, 中位值, 中值",
    "标准差, 标准偏差, 标准误, 方差, 最小值, 最大值, 范围, 四分位距, 例数, 计数, 總計, 中位數, 標準差",
    "gesamt, insgesamt, summe, gesamtsumme, gesamtergebnis, mittelwert, durchschnitt, standardabweichung, stabw",
    "std abw, standardfehler, varianz, spannweite, anzahl",
    "somme, totaux, total général, moyenne, médiane, écart-type, erreur type, étendue, effectif",
    "totales, total general, media, promedio, mediana, desviación estándar, desviación típica, desv est",
    "error estándar, varianza, mínimo, rango, recuento",
    "totais, total geral, desvio padrão, erro padrão, variância, amplitude, contagem",
    "合計, 総計, 小計, 平均値, 中央値, 標準偏差, 標準誤差, 分散, 最小値, 最大値, 範囲, 件数, 症例数",
    "합계, 총계, 소계, 총합계, 평균, 평균값, 중앙값, 중위수, 중간값, 표준편차, 표준오차, 분산",
    "최솟값, 최소값, 최댓값, 최대값, 범위, 개수",
)
# These may also be initials, names, genes or responses, so they never exclude a row without one of the above.
SHORT_SUMMARIES = _words(
    "sd, std, se, sem, var, cv, ci, min, max, n, all, overall, mode, missing, q1, q3",
    "mw, md, mittel, moy, et, de, dt, dp, soma, suma, máximo, 最小, 最大, 計, 계, 최소, 최대",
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
