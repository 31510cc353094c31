"""The review page, and the contact sheet for the board."""
