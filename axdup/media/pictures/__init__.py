"""Decode pictures, reduce them to fingerprints, and compare them closely."""
