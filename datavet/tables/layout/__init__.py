"""Finding the header and the data rows among titles, totals and footers."""
