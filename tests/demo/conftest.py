import pytest

from benchmarks.browser import Server, open_editor


@pytest.fixture(scope="session")
def server_scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def server(toy_run, server_scratch, tmp_path_factory):
    runs = tmp_path_factory.mktemp("no-runs")
    with Server(
        "--model",
        "faces",
        "--model",
        toy_run.folder,
        "--device",
        "cpu",
        "--runs",
        runs,
        scratch=server_scratch,
    ) as running:
        yield running


@pytest.fixture
def visit(browser, request):
    """Opens the editor in a new tab. A script error, or a refused or outside request, fails the test."""
    contexts, faults = [], []

    def visit(url=None, **options):
        url = url or request.getfixturevalue("server").url  # Tests with their own need not start it.
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or faults.append(sent.url)
        )
        page.on("response", lambda reply: reply.status == 403 and faults.append(reply.url))
        return open_editor(page, url)

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(visit):
    return visit()
