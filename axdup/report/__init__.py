"""The report: its model, how groups are found, and the formats that it is written in."""
