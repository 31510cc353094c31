"""Quarantine whole folders whose files are all in an archive.

A folder is never renamed as a whole. Each file is compared, proved and moved as in a clean, and
then each folder is removed, which fails unless it is empty. So nothing goes unseen.
"""
