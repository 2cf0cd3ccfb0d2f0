"""The value types and definitions that every stage of the analysis shares."""
