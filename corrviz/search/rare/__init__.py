"""ORs of rare conditions, which come as lists of rows. Memory follows the cells that are set."""
