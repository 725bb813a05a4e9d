"""Who may train. 127.0.0.2 stands in for a network: the app treats it as one, and it reaches no further."""

import json
import shutil
import sys

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.browser import Server

OTHER, PASSWORD = "127.0.0.2", "a test password"
needs_other_address = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only 127.0.0.1.")


def call(client, function, data, component=None, tab="train-tab"):
    if component is None:
        parts = client.get("/config").json()["components"]
        [component] = [part["id"] for part in parts if part["props"].get("elem_id") == tab]
    body = {"session_hash": "s", "component_id": component, "fn_name": function, "data": data}
    return client.post("/gradio_api/component_server", json=body)


def client_of(server, **options):
    return httpx.Client(base_url=server.url, trust_env=False, timeout=60, **options)


@needs_other_address
def test_on_a_network_the_editor_works_and_the_server_has_no_training(visit, toy_photos, tmp_path):
    with Server("--host", OTHER, "--runs", tmp_path, host=OTHER) as server:
        for function in ("start", "check", "explain", "upload", "watch", "resume", "stop", "open"):
            assert call(client_of(server), function, {"path": str(toy_photos)}).status_code == 404
        page = visit(server.url)
        page.get_by_role("tab", name="Train").click()
        expect(page.locator("#turned-off")).to_contain_text("--login")
    assert list(tmp_path.iterdir()) == []


@needs_other_address
def test_with_a_login_only_its_owner_trains(tmp_path, monkeypatch):
    monkeypatch.setenv("GAGAN_PASSWORD", PASSWORD)
    with Server("--host", OTHER, "--login", "owner", "--runs", tmp_path, host=OTHER) as server:
        client = client_of(server)
        client.post("/login", data={"username": "owner", "password": "a wrong one"})
        assert {call(client, "start", {}, component).status_code for component in range(4)} == {401}
        client.post("/login", data={"username": "owner", "password": PASSWORD})
        assert json.loads(call(client, "explain", {}).json())["command"].startswith("gagan train")


def test_a_visitor_who_comes_through_a_proxy_is_not_the_owner(toy_run, tmp_path):
    shutil.copytree(toy_run.folder, tmp_path / "private")
    with Server("--runs", tmp_path) as server:
        direct, proxied = client_of(server), client_of(server, headers={"X-Forwarded-For": "192.0.2.1"})

        def ask(client, function, data, tab="editor-tab"):
            return json.loads(call(client, function, data, tab=tab).json())

        assert "Training is off" in ask(proxied, "explain", {}, "train-tab")["error"]
        opened = ask(direct, "open", {"name": "private", "step": 0}, "train-tab")
        assert "gallery" in ask(direct, "describe", opened)
        assert "not open here" in ask(proxied, "describe", opened)["error"]
        assert ask(proxied, "catalogue", {}) == {"models": ["faces", "cats"]}
