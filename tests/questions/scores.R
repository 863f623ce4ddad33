# The score test of every division, and the estimates of one, for each cohort of cohorts.py.
suppressMessages({library(survival); library(cmprsk); library(splines); library(jsonlite)})
tight <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 100)
exact <- glm.control(epsilon = 1e-13, maxit = 100)
cells <- c(unlist(lapply(0:7, function(b) lapply(0:b, function(a) unique(c(a, b)))), recursive = FALSE),
           list(c(1, 3, 6), c(0, 2, 4, 6)))
indicators <- function(x, cuts) sapply(seq_along(cuts), function(k) findInterval(x, cuts, left.open = TRUE) == k) * 1
normal_scores <- function(x) qnorm((rank(x) - 0.5) / length(x))

covariate_spline <- function(z) {
  scores <- normal_scores(z)
  ends <- quantile(scores, c(0.05, 0.95), type = 1)
  inner <- quantile(scores[scores > ends[1] & scores < ends[2]], c(1, 2) / 3, type = 1)
  unclass(ns(scores, knots = inner, Boundary.knots = ends))[, 1:3]
}

# The terms of z: whichever of a line and a spline has the lower AIC.
better <- function(z, aic) if (aic(covariate_spline(z)) < aic(cbind(z))) covariate_spline(z) else cbind(z)

added <- function(y, null, added, s, w = NULL) {
  b <- if (is.null(null)) NULL else coef(coxph(y ~ null + strata(s), weights = w, robust = FALSE, ties = "breslow", control = tight))
  both <- cbind(null, added)
  coxph(y ~ both + strata(s), weights = w, robust = FALSE, ties = "breslow", init = c(b, rep(0, ncol(added))), iter.max = 0)$score
}

# The table of `adjust` for the groups and z: each row's hazard ratio, its error, its Wald P and its P from cox.zph.
adjusted_table <- function(y, groups, z, columns, s) {
  first <- groups[, 1]; second <- groups[, 2]
  fit <- coxph(y ~ first + second + columns + strata(s), control = tight)
  own <- 2 + seq_len(ncol(columns))
  at <- function(value) apply(columns, 2, function(term) approx(z, term, value, ties = mean)$y)
  contrast <- if (ncol(columns) == 1) 1 else at(quantile(z, 0.75)) - at(quantile(z, 0.25))
  b <- coef(fit)[own]; v <- fit$var[own, own, drop = FALSE]
  list(ratio = exp(c(coef(fit)[1:2], sum(contrast * b))), error = sqrt(c(diag(fit$var)[1:2], contrast %*% v %*% contrast)),
       p = c(summary(fit)$coefficients[1:2, 5], pchisq(b %*% solve(v, b), length(b), lower.tail = FALSE)),
       proportional = cox.zph(fit)$table[1:3, "p"])
}

# The score test of adding some terms times the cumulative incidence just before each time.
fine_gray_proportional <- function(d, columns, tested) {
  curve <- survfit(Surv(time, factor(cause)) ~ 1, d)
  clock <- stepfun(curve$time, c(0, curve$pstate[, 2]), right = TRUE)
  start <- c(crr(d$time, d$cause, columns, gtol = 1e-12, maxiter = 100)$coef, 0 * tested)
  fit <- crr(d$time, d$cause, columns, columns[, tested, drop = FALSE], function(t) matrix(clock(t), length(t), length(tested)),
             init = start, maxiter = 0)
  pchisq(drop(fit$score %*% solve(fit$inf, fit$score)), length(tested), lower.tail = FALSE)
}

answers <- function(d) {
  d$s <- if (bitwAnd(d$seed[1], 2) > 0) d$site else 0
  d$row <- seq_len(nrow(d))
  y <- Surv(d$time, d$event)
  stage <- model.matrix(~ stage, d)[, -1]
  sites <- outer(d$s, unique(d$s), "==") * 1
  by_arm <- 2 * d$s + d$arm
  long <- finegray(Surv(time, factor(cause)) ~ x + row + s + strata(s), d, etype = "1")
  long_y <- with(long, Surv(fgstart, fgstop, fgstatus))
  z <- list(
    adjusted = better(d$z, function(columns) AIC(coxph(y ~ columns + stage + strata(d$s)))),
    "competing, adjusted" = better(d$z, function(columns) {
      AIC(coxph(long_y ~ columns[long$row, ] + strata(long$s), weights = long$fgwt, robust = FALSE, ties = "breslow"))
    }),
    benefit = better(d$z, function(columns) AIC(coxph(y ~ columns + strata(by_arm)))),
    numeric = better(d$z, function(columns) AIC(lm(d$y ~ sites + columns + stage))),
    "yes/no" = better(d$z, function(columns) AIC(glm(d$event ~ 0 + sites + columns + stage, binomial)))
  )
  scores <- normal_scores(d$x)
  knots <- unique(sort(scores)[round(c(0.05, 0.35, 0.65, 0.95) * (nrow(d) - 1)) + 1])
  others <- cbind(z$benefit, ns(scores, knots = knots[2:3], Boundary.knots = knots[c(1, 4)]))
  h <- resid(lm(d$arm ~ others + sites))
  # anova takes the weights of the last step but one, so the fit starts at its own solution.
  logistic <- glm(d$event ~ 0 + sites + z$`yes/no` + stage, binomial, control = exact)
  logistic <- update(logistic, start = coef(logistic))
  each <- function(test) sapply(cells, test)
  groups <- indicators(d$x, c(2, 5))
  g <- findInterval(d$x, c(2, 5), left.open = TRUE)
  unstratified <- cbind(groups, better(d$z, function(columns) 2 * ncol(columns) - 2 * crr(d$time, d$cause, columns)$loglik))
  fine_gray <- crr(d$time, d$cause, unstratified, gtol = 1e-12, maxiter = 100)
  within <- sapply(0:2, function(k) coef(coxph(y ~ d$arm + z$benefit + strata(d$s), subset = g == k, control = tight))[1])
  list(
    is_spline = lapply(z, function(columns) ncol(columns) > 1),
    adjusted = each(function(cuts) added(y, cbind(z$adjusted, stage), indicators(d$x, cuts), d$s)),
    competing = each(function(cuts) added(long_y, NULL, indicators(long$x, cuts), long$s, long$fgwt)),
    "competing, adjusted" = each(function(cuts) {
      added(long_y, z$`competing, adjusted`[long$row, , drop = FALSE], indicators(long$x, cuts), long$s, long$fgwt)
    }),
    benefit = each(function(cuts) added(y, others, h * indicators(d$x, cuts), by_arm)),
    numeric = each(function(cuts) {
      anova(lm(d$y ~ sites + cbind(z$numeric, stage) + indicators(d$x, cuts)))$F[2 + (ncol(sites) > 1)]
    }),
    "yes/no" = each(function(cuts) {
      larger <- glm(d$event ~ 0 + sites + z$`yes/no` + stage + indicators(d$x, cuts), binomial, control = exact)
      anova(logistic, larger, test = "Rao")$Rao[2]
    }),
    adjusted_ratios = exp(coef(coxph(y ~ groups + z$adjusted + stage + strata(d$s), control = tight)))[1:2],
    table = adjusted_table(y, groups, d$z, better(d$z, function(columns) AIC(coxph(y ~ columns + strata(d$s)))), d$s),
    gray = cuminc(d$time, d$cause, g, d$s)$Tests[1, 1],
    crr = cbind(fine_gray$coef, sqrt(diag(fine_gray$var)))[1:2, ],
    crr_proportional = sapply(list(1, 2, 3:ncol(unstratified)), function(k) fine_gray_proportional(d, unstratified, k)),
    cause_specific = t(sapply(1:2, function(k) {
      exp(coef(coxph(Surv(d$time, d$cause == k) ~ groups + strata(d$s), control = tight)))
    })),
    treatment_ratios = exp(within),
    interactions = exp(coef(coxph(y ~ I(groups * d$arm) + groups + others + strata(by_arm), control = tight)))[1:2]
  )
}
data <- read.csv(commandArgs(TRUE)[1])
cat(toJSON(unname(lapply(split(data, data$seed), answers)), digits = I(10), auto_unbox = TRUE))
