"""From a table and a target to an `Analysis`: prepare, encode, select, measure."""
