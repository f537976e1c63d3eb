"""Loading agents and skills from their files."""
