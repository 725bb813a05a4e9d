"""Builds the page and serves it, with Gradio's unsafe defaults turned off."""

from collections.abc import Sequence
from pathlib import Path

import gradio as gr
import torch

from gagan.errors import InputError
from gagan.model import Model
from gagan.model_file import bundled_models, load

from .editor import STATIC, add_editor
from .guards import HOST, MIDDLEWARE

# Gradio's themes fetch their fonts from Google unless they are given local ones.
THEME = gr.themes.Base(
    primary_hue="teal", neutral_hue="zinc", font=["system-ui", "sans-serif"], font_mono=["monospace"]
)


def build_page(models: dict[str, Model]) -> gr.Blocks:
    with gr.Blocks(title="GAGAN", analytics_enabled=False, fill_width=True, delete_cache=(60, 60)) as page:
        add_editor(models)
    return page


def serve(
    extra_models: Sequence[str] = (), *, port: int | None = None, device: str = "auto", browser: bool = False
) -> None:
    torch.set_num_threads(max(1, torch.get_num_threads() - 1))  # The browser needs a core too.
    models: dict[str, Model] = {}
    for source in dict.fromkeys([*extra_models, "faces", *bundled_models()]):
        name = Path(source).resolve().name.removesuffix(".safetensors")
        models[f"{name} ({len(models) + 1})" if name in models else name] = load(source, device)
    page = build_page(models)
    try:
        page.launch(
            server_name=HOST,
            server_port=port,
            inbrowser=browser,
            share=False,
            quiet=True,
            prevent_thread_lock=True,
            theme=THEME,
            head=f"<style>{(STATIC / 'editor.css').read_text(encoding='utf-8')}</style>",
            favicon_path=STATIC / "icon.svg",
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            mcp_server=False,
            max_file_size=1,  # Photos travel in requests; nothing may reach Gradio's cache on disk.
            app_kwargs={"middleware": MIDDLEWARE},
        )
    except OSError as error:
        raise InputError(
            f"Port {port or 7860} is taken or not allowed: choose another with --port."
        ) from error
    print(f"GAGAN is at {page.local_url} until you press Ctrl+C.", flush=True)
    page.block_thread()
