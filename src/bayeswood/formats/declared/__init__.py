"""Files that declare their columns: ARFF, C4.5, SPSS, Stata and SAS."""
