"""The parts that several of the page's tabs show."""
