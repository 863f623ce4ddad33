# The expected values of test_agreement.py: Rscript tests/cutpoints/agreement.R > tests/cutpoints/agreement.json
suppressMessages({library(survival); library(maxstat); library(jsonlite)})

data <- read.csv("../shared/data/gbsg2.csv.gz")
data$group <- cut(data$pgr, c(-Inf, 21, 107, Inf), c("low", "middle", "high"))
data$y <- Surv(data$rfstime, data$status)
tight <- coxph.control(eps = 1e-11)
times <- c(200, 365, 730, 1000, 1500, 2000)

curves <- survfit(y ~ group, data, conf.type = "log-log")
at <- summary(curves, times = times)
ratios <- function(model) unname(summary(model)$conf.int[, c(1, 3, 4)])
adjusted <- function(model) list(
  ratios = ratios(model), p = unname(summary(model)$coefficients[, 5]),
  proportional = head(unname(cox.zph(model, terms = FALSE)$table[, "p"]), -1)
)
gain <- function(model) 2 * diff(model$loglik)
knots <- quantile(data$age, c(0.05, 0.35, 0.65, 0.95))
pair <- function(dropped) survdiff(y ~ group, droplevels(data[data$group != dropped, ]))$chisq

metabric <- subset(read.csv("../shared/data/metabric_clinical.csv.gz"), vital_status != "" & !is.na(os_months + age))
metabric$cause <- factor(metabric$vital_status, c("Living", "Died of Disease", "Died of Other Causes"))
metabric$older <- metabric$age > 60
incidence <- summary(survfit(Surv(os_months, cause) ~ older, metabric), times = c(60, 120, 240))
errors <- cmprsk::timepoints(with(metabric, cmprsk::cuminc(os_months, cause, older, cencode = "Living")), c(60, 120, 240))

cat(toJSON(digits = NA, auto_unbox = TRUE, na = "null", list(
  times = times,
  curves = cbind(at$surv, at$lower, at$upper, at$n.risk),
  medians = unname(summary(curves)$table[, c("median", "0.95LCL", "0.95UCL")]),
  follow_up = unname(summary(survfit(Surv(rfstime, 1 - status) ~ 1, data))$table["median"]),
  ratios = ratios(coxph(y ~ group, data, control = tight)),
  pairwise = c(pair("high"), pair("middle"), pair("low")),
  stratified = survdiff(y ~ group + strata(meno, hormon), data)$chisq,
  stratified_ratios = ratios(coxph(y ~ group + strata(meno, hormon), data, control = tight)),
  adjusted = adjusted(coxph(y ~ group + age + nodes + factor(grade), data, control = tight)),
  stratified_adjusted = adjusted(coxph(y ~ group + age + size + strata(meno), data, control = tight)),
  fits = c(
    gain(coxph(y ~ age, data, control = tight)),
    gain(coxph(y ~ splines::ns(age, knots = knots[2:3], Boundary.knots = knots[c(1, 4)]), data, control = tight)),
    gain(coxph(y ~ cut(age, c(0, 42, 49, Inf)), data, control = tight))
  ),
  anova = unname(unlist(anova(lm(er ~ group, data))[1, 4:5])),
  stratified_anova = unname(unlist(anova(lm(er ~ factor(meno) + group, data))[2, 4:5])),
  linear = unname(cbind(coef(m <- lm(er ~ group + age, data)), confint(m), summary(m)$coefficients[, 4])[-1, ]),
  binary_anova = anova(lm(hormon ~ group, data))[1, 4],
  proportions = unname(t(sapply(split(data$hormon, data$group), function(x) binom.test(sum(x), length(x))$conf.int))),
  lau92 = lapply(list(c(1.5, 0.1), c(2.5, 0.1), c(3.2, 0.25), c(5, 0.05)), function(x) c(x, pLausen92(x[1], x[2], 1 - x[2]))),
  incidence = incidence$pstate[, 2],
  incidence_errors = sqrt(as.vector(t(errors$var[1:2, ]))),
  cause_specific = survdiff(Surv(os_months, cause == "Died of Disease") ~ older, metabric)$chisq
)), "\n")
