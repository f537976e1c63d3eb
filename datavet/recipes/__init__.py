"""Steps, the recipe that holds them, and what a recipe does with a later file."""
