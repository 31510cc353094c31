"""Where the first release had its settings. Its docs offered one name from here."""
