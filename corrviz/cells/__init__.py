"""Numbers, dates and yes/no as people spell them."""
