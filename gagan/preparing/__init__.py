"""From people's folders, zips and annotation files to a prepared set."""
