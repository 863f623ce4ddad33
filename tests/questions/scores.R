# The score test of every division, and the estimates of one, for each cohort of cohorts.py.
suppressMessages({library(survival); library(cmprsk); library(splines); library(jsonlite)})
tight <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 100)
cells <- c(unlist(lapply(0:7, function(b) lapply(0:b, function(a) unique(c(a, b)))), recursive = FALSE),
           list(c(1, 3, 6), c(0, 2, 4, 6)))
indicators <- function(x, cuts) sapply(seq_along(cuts), function(k) findInterval(x, cuts, left.open = TRUE) == k) * 1

added <- function(y, null, added, s, w = NULL) {
  b <- if (is.null(null)) NULL else coef(coxph(y ~ null + strata(s), weights = w, robust = FALSE, ties = "breslow", control = tight))
  both <- cbind(null, added)
  coxph(y ~ both + strata(s), weights = w, robust = FALSE, ties = "breslow", init = c(b, rep(0, ncol(added))), iter.max = 0)$score
}

answers <- function(d) {
  d$s <- if (bitwAnd(d$seed[1], 2) > 0) d$site else 0
  y <- Surv(d$time, d$event)
  covariates <- model.matrix(~ z + stage, d)[, -1]
  sites <- outer(d$s, unique(d$s), "==") * 1
  long <- finegray(Surv(time, factor(cause)) ~ x + z + s + strata(s), d, etype = "1")
  long_y <- with(long, Surv(fgstart, fgstop, fgstatus))
  scores <- qnorm((rank(d$x) - 0.5) / nrow(d))
  knots <- unique(sort(scores)[round(c(0.05, 0.35, 0.65, 0.95) * (nrow(d) - 1)) + 1])
  others <- cbind(d$z, ns(scores, knots = knots[2:3], Boundary.knots = knots[c(1, 4)]))
  h <- resid(lm(d$arm ~ others + sites))
  exact <- glm.control(epsilon = 1e-13, maxit = 100)
  # anova takes the weights of the last step but one, so the fit starts at its own solution.
  logistic <- glm(d$event ~ 0 + sites + covariates, binomial, control = exact)
  logistic <- update(logistic, start = coef(logistic))
  each <- function(test) sapply(cells, test)
  groups <- indicators(d$x, c(2, 5))
  g <- findInterval(d$x, c(2, 5), left.open = TRUE)
  fine_gray <- crr(d$time, d$cause, cbind(groups, d$z), gtol = 1e-12, maxiter = 100)
  within <- sapply(0:2, function(k) coef(coxph(y ~ d$arm + d$z + strata(d$s), subset = g == k, control = tight))[1])
  list(
    adjusted = each(function(cuts) added(y, covariates, indicators(d$x, cuts), d$s)),
    competing = each(function(cuts) added(long_y, NULL, indicators(long$x, cuts), long$s, long$fgwt)),
    "competing, adjusted" = each(function(cuts) added(long_y, cbind(long$z), indicators(long$x, cuts), long$s, long$fgwt)),
    benefit = each(function(cuts) added(y, cbind(d$arm, others), h * indicators(d$x, cuts), d$s)),
    numeric = each(function(cuts) anova(lm(d$y ~ sites + covariates + indicators(d$x, cuts)))$F[2 + (ncol(sites) > 1)]),
    "yes/no" = each(function(cuts) {
      anova(logistic, glm(d$event ~ 0 + sites + covariates + indicators(d$x, cuts), binomial, control = exact), test = "Rao")$Rao[2]
    }),
    adjusted_ratios = exp(coef(coxph(y ~ groups + covariates + strata(d$s), control = tight)))[1:2],
    gray = cuminc(d$time, d$cause, g, d$s)$Tests[1, 1],
    crr = cbind(fine_gray$coef, sqrt(diag(fine_gray$var)))[1:2, ],
    treatment_ratios = exp(within)
  )
}
data <- read.csv(commandArgs(TRUE)[1])
cat(toJSON(unname(lapply(split(data, data$seed), answers)), digits = I(10), auto_unbox = TRUE))
