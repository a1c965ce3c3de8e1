"""The finished audit as data. Everything after this package reads the result alone."""
