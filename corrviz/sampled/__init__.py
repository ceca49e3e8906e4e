"""A table too large to fetch: search a sample of it, and let its engine measure on all rows."""
