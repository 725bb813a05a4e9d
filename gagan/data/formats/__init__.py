"""Annotation formats. A new one is a reader here, and a line in `gagan.data.annotations.READERS`."""
