"""Finding faces and their landmarks in photos, with nothing to download."""
