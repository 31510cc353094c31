"""Packs: zip and tar files, whose members are read where they are and never unpacked."""
