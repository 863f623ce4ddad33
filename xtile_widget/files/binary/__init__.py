"""Files of programs: Excel, SPSS, Stata, SAS, R and Parquet."""
