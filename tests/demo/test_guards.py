from http.client import HTTPConnection

import httpx
import pytest


def status(server, method="GET", path="/", **headers):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request(
        method, path, headers={name.replace("_", "-"): value for name, value in headers.items()}
    )
    return connection.getresponse().status


def test_only_the_apps_own_host_is_answered(server):
    assert status(server) == status(server, Host=f"localhost:{server.port}") == 200
    assert status(server, Host="other.example") == 400


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null"])
def test_a_post_from_another_origin_is_refused(server, origin):
    assert status(server, "POST", "/gradio_api/component_server", Origin=origin) == 403


def test_an_oversized_request_is_refused_unread(server):
    assert status(server, "POST", "/gradio_api/component_server", Content_Length=str(10**9)) == 413


def test_a_proxy_may_name_the_host(server):
    named = {"Origin": "https://faces.example", "X_Forwarded_Host": "faces.example"}
    assert status(server, **named) == 200
    assert status(server, **named | {"Origin": "https://other.example"}) == 403


def test_monitoring_is_off(server):
    assert status(server, path="/monitoring") == 403


@pytest.mark.parametrize("route", ["gradio_api/file=", "gradio_api/file/", "file=", "static/", "assets/"])
@pytest.mark.parametrize("climb", ["", "../" * 12, "..%2f" * 12])
def test_no_file_is_served_not_even_another_gradio_apps_upload(server, server_scratch, route, climb):
    upload = server_scratch / "gradio" / "someone" / "photo.txt"
    upload.parent.mkdir(parents=True, exist_ok=True)
    upload.write_text("private")
    try:
        for path in (upload.as_posix(), "pyproject.toml"):
            assert status(server, path=f"/{route}{climb}{path}") in (403, 404)
    finally:
        upload.unlink()


@pytest.mark.parametrize(
    ("method", "route"),
    [("GET", "file={url}"), ("GET", "proxy={url}"), ("GET", "deep_link?session_hash=s"), ("POST", "upload")],
)
def test_gradios_routes_that_fetch_or_write_are_closed(server, method, route):
    reply = httpx.request(method, f"{server.url}/gradio_api/{route.format(url=server.url)}", trust_env=False)
    assert (reply.status_code, reply.text) == (403, "This app does not serve that.")
