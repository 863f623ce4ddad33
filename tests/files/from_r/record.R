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

labelled <- data.frame(
  status = haven::labelled(c(1, 2, 1, 9), c(Dead = 1, Alive = 2, Unknown = 9), label = "Vital status"),
  psa = haven::labelled_spss(c(1.5, 999, -1, 0), c(Undetectable = 0), na_values = 999, na_range = c(-Inf, -1)),
  sex = haven::labelled(c("F", "M", "F", "M"), c(Female = "F", Male = "M")),
  grade = haven::labelled(c(1, haven::tagged_na("a"), 2, 2), c(Low = 1, High = 2, Refused = haven::tagged_na("a"))),
  nodes = haven::labelled(c(1L, NA, 2L, 2L), c(None = 1L, Some = 2L))
)
saveRDS(labelled, "labelled.rds")

classes <- data.frame(m = 1:3, m = c(4.5, 5.5, 6.5), check.names = FALSE)
classes <- cbind(classes, data.frame(
  followed = as.difftime(c(1, 2.5, NA), units = "weeks"),
  ended = as.Date(c("2020-01-03", "9999-12-31", NA)),
  closed = as.POSIXct(c("2020-07-03 08:30:00", "9999-12-31 23:59:59", NA), tz = "America/New_York"),
  local = .POSIXct(c(1593718200, 1578000600, NA), tz = ""),
  size = 1:3,
  clock = NA
))
kept <- names(classes)
classes$size <- structure(c(1L, 2L, NA), label = "Tumour size", units = "cm", class = c("labelled", "integer")) # Hmisc
classes$clock <- as.POSIXlt(c("2020-02-29 23:30:15", "9999-12-31 00:00:00", NA), tz = "Asia/Tokyo")
names(classes) <- kept
saveRDS(classes, "classes.rds")
