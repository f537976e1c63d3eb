"""How text reads as values. Each kind has its grammar, its format record and its inference."""
