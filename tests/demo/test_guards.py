from http.client import HTTPConnection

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


def test_monitoring_and_the_projects_files_are_not_served(server):
    assert status(server, path="/monitoring") == 403
    assert status(server, path="/gradio_api/file=pyproject.toml") == 403
