"""What calamine does not tell of a sheet: number formats, hidden rows, uncalculated formulas and some merged cells."""
