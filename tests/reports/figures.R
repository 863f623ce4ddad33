# Records figures.json: Rscript tests/reports/figures.R, from the root of the checkout.
library(survival)
i <- 1:240
d <- data.frame(group = (i * 7) %% 8, site = i %% 3, age = (i * 13) %% 31, status = c(1, 0, 1, 2, 1)[i %% 5 + 1])
d$time <- (i * 37) %% 23 + ifelse(d$group == 3, (i * 11) %% 17, d$group %/% 3)
d$dead <- as.numeric(d$status == 1 | d$group == 0)
d$by <- relevel(factor(d$group), "2")
d$half <- d$group > 2
means <- summary(survfit(Surv(time, dead) ~ group, d), rmean = 20.5)$table
values <- list(
  log_rank = survdiff(Surv(time, dead) ~ by, d)$pvalue,
  stratified = survdiff(Surv(time, dead) ~ by + strata(site), d)$pvalue,
  gray = cmprsk::cuminc(d$time, d$status, d$group)$Tests[1, "pv"],
  log_ratios = coef(coxph(Surv(time, dead) ~ by, d)),
  adjusted = coef(coxph(Surv(time, dead) ~ by + age, d))[1:7],
  # crr cannot step back from a time of 0 to weight for censoring. The model depends only on the times' order.
  fine_gray = cmprsk::crr(d$time + 1, d$status, model.matrix(~by, d)[, -1], gtol = 1e-12, maxiter = 50)$coef,
  proportional = cox.zph(coxph(Surv(time, dead) ~ half, d))$table[1, "p"],
  means = means[, "rmean"],
  errors = means[, "se(rmean)"]
)
lines <- sprintf('"%s": [%s]', names(values), sapply(values, function(x) paste(sprintf("%.12g", x), collapse = ", ")))
writeLines(paste0("{", paste(lines, collapse = ", "), "}"), "tests/reports/figures.json")
