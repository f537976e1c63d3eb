"""Labels that have an order: bands of numbers, and the words of a scale."""
