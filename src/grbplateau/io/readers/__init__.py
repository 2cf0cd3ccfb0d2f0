"""Tolerant readers of users' files, which produce the validated types of `grbplateau.core`.

Reading has three steps:

1. `formats.load_table` converts a file of any format to a table of raw columns.
2. `columns.Columns` matches its headers to fields, such as ``time`` or ``flux_err``, and parses
   their values, units and errors.
3. `curves`, `catalog_tables` and `windows` build light curves, catalogues and fit windows.

An `InputError` raised here describes the file without naming it. The caller prefixes the path.
"""
