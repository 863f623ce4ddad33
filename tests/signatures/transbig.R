# Writes transbig.json. From the checkout: Rscript tests/signatures/transbig.R
suppressMessages({library(pROC); library(survival); library(jsonlite)})
d <- merge(read.csv("../shared/data/transbig_clinical.csv.gz"),
           read.csv("../shared/data/transbig_expression_83probes.csv.gz"), by = "sample")
scores <- with(d, list(NPI = NPI, veridex = as.numeric(veridex_risk == "Poor"), size = size, grade = grade, age = age,
                       AOL_os_10y = -AOL_os_10y, ESR1 = -X205225_at))
rows <- list()
for (name in names(scores)) for (horizon in c(5, 10) * 365.25) for (subgroup in c("all", "er = 1")) {
  case <- ifelse(d$t.tdm > horizon, 0, ifelse(d$e.tdm == 1, 1, NA))
  own <- !is.na(case) & !is.na(scores[[name]]) & (subgroup == "all" | d$er == 1)
  curve <- function(x, keep) roc(case[keep], x[keep], levels = 0:1, direction = "<")
  fit <- curve(scores[[name]], own)
  interval <- ci.auc(fit, method = "delong")
  row <- list(score = name, horizon = horizon, subgroup = subgroup, auc = interval[2], lower = interval[1],
              upper = interval[3], p = 2 * pnorm(-abs(interval[2] - 0.5) / sqrt(var(fit))))
  if (name != "NPI") {
    both <- own & !is.na(d$NPI)
    test <- roc.test(curve(d$NPI, both), curve(scores[[name]], both), method = "delong", paired = TRUE)
    row <- c(row, difference_lower = test$conf.int[1], difference_upper = test$conf.int[2], difference_p = test$p.value)
  }
  rows[[length(rows) + 1]] <- row
}
k <- d[!is.na(d$grade), ]
without <- coxph(Surv(t.tdm, e.tdm) ~ size + age + grade + veridex_risk, k)
full <- update(without, . ~ . + scale(X208079_s_at))
test <- anova(without, full)
ratio <- summary(full)$conf.int[5, ]
added <- list(statistic = test$Chisq[2], p = test[2, 4], hazard_ratio = ratio[[1]], lower = ratio[[3]], upper = ratio[[4]],
              concordance_without = without$concordance[["concordance"]], concordance_with = full$concordance[["concordance"]])
write_json(list(aucs = rows, added = added), "tests/signatures/transbig.json", auto_unbox = TRUE, digits = NA, pretty = TRUE)
