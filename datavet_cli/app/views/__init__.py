"""The page's tabs, and the views of their results."""
