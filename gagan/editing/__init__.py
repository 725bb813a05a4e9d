"""What people do with a model: drag a face, keep the edit, animate it, and draw the paper's figures."""
