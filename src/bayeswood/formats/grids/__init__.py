"""What text files and sheets share: finding the header and the rows of data."""
