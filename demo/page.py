"""Builds the page and serves it, with Gradio's unsafe defaults turned off."""

from collections.abc import Sequence
from pathlib import Path

import gradio as gr
import platformdirs
import torch

from gagan.errors import InputError

from .editor import add_editor
from .guards import LOOPBACK, Access
from .run_folders import RunFolders
from .shelf import Shelf
from .tab import STATIC, static_text
from .train import add_train

# Gradio's themes fetch their fonts from Google unless they are given local ones.
THEME = gr.themes.Base(
    primary_hue="teal", neutral_hue="zinc", font=["system-ui", "sans-serif"], font_mono=["monospace"]
)


def build_page(shelf: Shelf, access: Access) -> gr.Blocks:
    with gr.Blocks(title="GAGAN", analytics_enabled=False, fill_width=True) as page:
        add_editor(shelf, access)
        add_train(shelf, access)
    return page


def serve(
    extra_models: Sequence[str] = (),
    *,
    host: str = LOOPBACK,
    port: int | None = None,
    login: tuple[str, str] | None = None,
    runs: Path | None = None,
    device: str = "auto",
    browser: bool = False,
) -> None:
    torch.set_num_threads(max(1, torch.get_num_threads() - 1))  # The browser needs a core too.
    access = Access(host, has_login=login is not None)
    folders = RunFolders(runs or platformdirs.user_data_path("gagan", appauthor=False) / "runs")
    folders.forget_old_uploads()
    page = build_page(Shelf(extra_models, folders if access.may_train({}) else None, device), access)
    try:
        page.launch(
            server_name=host,
            server_port=port,
            auth=login,
            inbrowser=browser,
            share=False,
            quiet=True,
            prevent_thread_lock=True,
            theme=THEME,
            head=f"<style>{static_text('page.css', 'editor.css', 'train.css')}</style>",
            favicon_path=STATIC / "icon.svg",
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            mcp_server=False,
            max_file_size=1,  # Photos travel in requests; nothing may reach Gradio's cache on disk.
            app_kwargs={"middleware": access.middleware()},
        )
    except OSError as error:
        raise InputError(
            f"Port {port or 7860} of {host} is taken or not allowed: choose another with --port or --host."
        ) from error
    print(f"GAGAN is at {page.local_url} until you press Ctrl+C.", flush=True)
    page.block_thread()
