"""Drawing models and results from plain data: as SVG, as a page, and for notebooks. Nothing here runs a query."""
