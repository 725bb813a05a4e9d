"""The Gradio page. Installed, this is `gagan.demo`, so imports within it are relative."""
