"""An analysis in words and tables, for every interface. Nothing here looks at a row."""
