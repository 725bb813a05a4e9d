"""Presets, objectives, the loop and run folders."""
