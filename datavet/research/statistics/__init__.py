"""The confirmatory statistics. A notebook gets a copy of these modules, so they import nothing else of ours but `_`."""
