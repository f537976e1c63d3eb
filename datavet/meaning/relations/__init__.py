"""Relations between columns that hold in nearly all rows: sums, products, times between dates, and orders."""
