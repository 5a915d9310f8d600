"""The ``Table`` protocol, its schema and kinds, and the table in memory that each part is."""
