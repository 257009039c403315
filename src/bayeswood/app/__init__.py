"""`bayeswood app`: the whole job in a browser. docs/app.md is the guide.

What a person has chosen for a table is in one `Choices`. All that they ask for, even reading a
file, is a job with an address of its own. A job that ends is kept as a `Record`.
"""
