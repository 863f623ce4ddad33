# Writes the files beside it: Rscript record.R
cohort <- data.frame(
  id = c("007", "Zoë", NA),
  marker = c(0.1, NA, 2.5),
  nodes = c(NA, 2L, 3L),
  dead = c(TRUE, NA, FALSE),
  grade = factor(c("high", NA, "low"), c("low", "high"), ordered = TRUE),
  surgery = as.Date(c("2020-01-03", NA, "1969-12-31")),
  seen = as.POSIXct(c("2021-06-01 00:30", NA, NA), tz = "Asia/Tokyo")
)
cohort$days <- cohort$surgery - as.Date("1969-12-01")
cohort$scaled <- scale(c(1, 2, 3))
cohort$outcome <- survival::Surv(c(5, 6, 7), c(1, 0, 1))
tibble <- cohort
class(tibble) <- c("tbl_df", "tbl", "data.frame")
saveRDS(tibble, "cohort.rds")

genes <- matrix(1:6 / 2, 2, dimnames = list(c("TP53", "ESR1"), c("a", "b", "c")))
named <- data.frame(m = c(1.5, 2.5), row.names = c("p1", "p2"))
fit <- lm(dist ~ speed, cars[1:5, ])
twice <- function(x) 2 * x
save(genes, named, fit, twice, file = "workspace.RData", compress = "xz")
saveRDS(1:3, "vector.rds", compress = "bzip2")
