"""`bayeswood app`: the whole job in a browser. docs/app.md is the guide.

All that a person asks for, even reading a file, is a job with an address of its own, and a
correction is a new job. So reload, Back and a second tab need nothing more.
"""
