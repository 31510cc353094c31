"""The one reading of tags, in pictures, videos and sidecars, and the writing of XMP."""
