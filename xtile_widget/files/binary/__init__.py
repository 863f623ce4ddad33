"""Readers for binary formats: Excel, SPSS, Stata, SAS, R and Parquet."""
