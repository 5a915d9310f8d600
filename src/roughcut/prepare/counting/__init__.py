"""The counting core: columns as codes, and the count tables that measures ask for."""
