import http.client
import re
import shutil
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from edge.live import history
from edge.live.history import Row
from edge.live.listener import Listener
from edge.live.page.address import Address
from edge.live.page.server import Page
from tests.edge.live.signals import RATE, ambience, pcm
from tests.edge.live.waiting import PATIENCE_SECONDS, until

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=PATIENCE_SECONDS * 1000)
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
MARKUP = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser):
    tab = browser.new_page()
    tab.set_default_timeout(PATIENCE_SECONDS * 1000)
    errors = []
    tab.on("pageerror", errors.append)
    yield tab
    tab.close()
    assert not errors


@pytest.fixture
def listen(start):
    listen = start("listen", "--device", "-", "--rate", RATE, "--json", "--web", "0")
    listen.url = listen.says("page: ").removeprefix("page: ")
    listen.feed(pcm(ambience(12)))
    until(lambda: len(listen.out) == 12)
    return listen


def test_the_page_shows_everything_at_phone_and_desktop_widths(tab, listen, profile):
    now = time.time()
    history.save(profile / history.FILE_NAME, [Row(MARKUP * 3, now - 7200, now - 3600, 1)])
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    for size in (PHONE, DESKTOP):
        tab.set_viewport_size(size)
        tab.goto(listen.url)
        expect(tab.locator("#scene")).to_have_text(listen.json[-1]["segment"]["label"])
        expect(tab.locator("#scores li")).to_have_count(5)
        expect(tab.locator("#decibels")).to_have_text("-26 dBFS")
        expect(tab.locator("#legend")).to_contain_text(f"{MARKUP * 3} 1 h 0 min")
        assert tab.evaluate("document.documentElement.scrollWidth") <= size["width"]
    pixels = "canvas => canvas.getContext('2d').getImageData(0, 0, 200, 30).data"
    assert tab.locator("#spectrogram").evaluate(f"canvas => new Set(({pixels})(canvas)).size") > 20
    assert all(url.startswith(listen.url) for url in requests)
    listen.process.kill()
    expect(tab.locator("#problem")).to_have_text("The listener does not answer.")
    expect(tab.locator("#scores li")).to_have_count(0)


def test_a_phone_enrols_and_forgets_a_scene(tab, listen, model):
    tab.set_viewport_size(PHONE)
    tab.goto(listen.url)
    for label, outcome in (("silence", "silence"), (MARKUP, "Recording")):
        tab.get_by_label("This is…").fill(label)
        tab.get_by_role("button", name="Record").click()
        expect(tab.locator("#outcome")).to_contain_text(outcome)
    listen.feed(pcm(ambience(31, taps=60)))
    expect(tab.locator("#outcome")).to_have_text(f"Learned “{MARKUP}”.")
    listen.feed(pcm(ambience(120, taps=60)))
    expect(tab.locator("#scene")).to_have_text(MARKUP)
    assert model.enrolled == {MARKUP: 30}
    assert tab.locator("img").count() == 0
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.get_by_role("button", name="Forget").click()
    expect(tab.locator("#enrolled li")).to_have_count(0)
    assert not model.enrolled


def test_the_timeline_is_redrawn_when_the_scene_changes(tab, listen):
    never = "const later = setTimeout; setTimeout = (act, ms) => ms < 10000 && later(act, ms);"
    tab.add_init_script(never)  # turns off the slow, regular refresh
    tab.goto(listen.url)
    expect(tab.locator("#detail")).to_contain_text("for ")
    tab.route("**/api/day", lambda route: route.fulfill(json={"now": 9, "scenes": [["new", 0, 9]]}))
    listen.feed(bytes(2 * RATE * 5))
    expect(tab.locator("#legend")).to_have_text("new 9 s")


def test_another_site_can_neither_read_nor_change_anything(tab, listen, tmp_path):
    (tmp_path / "index.html").write_text("<p>another site</p>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    attempt = "([url, options]) => fetch(url, options).then(got => got.text(), () => 'blocked')"
    post = {"method": "POST", "body": '{"label": "planted"}'}
    for path, options in [
        ("api/now", {}),
        ("api/enroll", post | {"mode": "no-cors"}),
        ("api/enroll", post | {"headers": {"Content-Type": "application/json"}}),
    ]:
        assert tab.evaluate(attempt, [listen.url + path, options]) == "blocked"
    assert tab.request.get(listen.url + "api/now").json()["enrolment"] is None
    assert (
        "frame-ancestors 'none'" in tab.request.get(listen.url).headers["content-security-policy"]
    )


def test_a_token_guards_every_route_and_the_link_opens_the_page(tab, model):
    page = Page(Address("127.0.0.1", 0), "key", "hall", Listener(model), None)
    for route in ("GET /", "GET /api/now", "GET /api/day", "POST /api/enroll", "POST /api/forget"):
        connection = http.client.HTTPConnection("127.0.0.1", page.address.port)
        connection.request(*route.split(), headers={"Authorization": "Bearer wrong"})
        assert connection.getresponse().status == 403
        connection.close()
    tab.goto(page.address.link("key"))
    expect(tab.locator("#name")).to_have_text("hall")
    expect(tab.locator("#day-note")).to_contain_text("history is off")


def test_any_other_address_gets_a_token_that_stays_out_of_the_log(start, profile):
    listen = start("listen", "--device", "-", "--rate", RATE, "--web", "0.0.0.0:0")
    port = int(re.search(r":(\d+)/", listen.says("page: "))[1])
    token = (profile / "web-token").read_text().strip()
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for path, status in (("/api/now", 403), (f"/api/now?token={token}", 200)):
        connection.request("GET", path)
        with connection.getresponse() as response:
            assert (response.status, bool(response.read())) == (status, True)
    connection.close()
    assert token not in "".join(listen.err)
