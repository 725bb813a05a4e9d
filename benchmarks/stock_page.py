"""The same model and sliders on stock Gradio wiring, for `benchmarks.editor` to compare with."""

import sys

import gradio as gr
from PIL import Image

import gagan

model = gagan.load(device="cpu")
face = model.sample()
names = list(model.controls(face))


def draw(*amounts: float) -> Image.Image:
    return model.render(model.edit(face, **dict(zip(names, amounts, strict=True))))


with gr.Blocks(analytics_enabled=False, delete_cache=(10, 10)) as page:
    picture = gr.Image(model.render(face), elem_id="stock", interactive=False)
    sliders = [gr.Slider(-3, 3, 0, step=0.01, label=name, elem_id=name) for name in names]
    gr.on(
        [slider.input for slider in sliders],
        draw,
        sliders,
        picture,
        trigger_mode="always_last",
        show_progress="hidden",
    )

page.launch(server_port=int(sys.argv[-1]), theme=gr.themes.Base(font=["sans-serif"], font_mono=["monospace"]))
