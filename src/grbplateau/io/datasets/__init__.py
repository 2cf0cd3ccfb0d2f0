"""The named data sets and the Swift web service: their locations, parsers and citations."""
