"""Shapes, meshes and warps: tensors in, tensors out.

A shape is a tensor (..., landmarks, 2) of (x, y) in frame units: (0, 0) is the picture's top left
corner and (1, 1) its bottom right corner, so the first of n pixels has its centre at 0.5 / n.
"""
