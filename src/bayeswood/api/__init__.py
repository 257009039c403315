"""The library's public functions and classes. Import them from `bayeswood`."""
