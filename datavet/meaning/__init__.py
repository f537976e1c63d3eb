"""What each column is, with the evidence and the user's corrections."""
