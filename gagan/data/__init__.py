"""Photos, annotation files and prepared sets.

Landmarks here are arrays (m, 2) of (x, y) in pixels from the picture's top left corner, so the
first pixel's centre is (0.5, 0.5). Each reader and writer converts to that, once.
"""
