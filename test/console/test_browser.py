"""The console in a real Chromium, against a running simulation."""

import json
import re
import shutil
import signal
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from cells import bins_by_class, bricks, cell_content, lego_sorter, read_json
from playwright.sync_api import expect, sync_playwright

from lego_sorter.cell.files import yaml_text
from lego_sorter.ros.launch import graph
from lego_sorter.ros.launch.node_group import NodeGroup
from lego_sorter.ros.process import wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=40_000)

MARKUP = "<img src=x onerror=alert(1)>"


def start_cell(nodes, folder):
    content = cell_content()
    names = ("greens", MARKUP, "reds")
    content["bins"] = [each | {"name": n} for each, n in zip(content["bins"], names, strict=False)]
    (folder / "cell.yaml").write_text(json.dumps(content))
    scene = bricks("2x4 green 2", "1x4 blue", "2x2 red 2")
    (folder / "scene.yaml").write_text(yaml_text(scene))
    simulation = graph.simulation(
        str(folder / "scene.yaml"), 3, folder, folder / "cell.yaml", time_scale=2.0
    )
    nodes.start(graph.CONSOLE)
    nodes.start_simulation(simulation)
    assert wait_until(lambda: "http" in nodes.log("console"), 60), nodes.log("console")
    return re.search(r"http\S+", nodes.log("console"))[0], simulation.sorting[-1]


def status_of(address, data=None, **headers):
    try:
        with build_opener(ProxyHandler({})).open(Request(address, data, headers)) as reply:
            return reply.status
    except HTTPError as refusal:
        with refusal:
            return refusal.code


def strangers_are_refused(address):
    root, secret = address[:-1].rsplit("/", 1)
    assert root.startswith("http://127.0.0.1:")
    assert status_of(address) == status_of(address, Origin=root) == 200
    for path in ("", "static/main.js", "feed", f"{secret[:-1]}/", f"{secret}0/"):
        assert status_of(f"{root}/{path}") == 403
    assert status_of(f"{root}/x/stop", b"{}") == 403
    assert status_of(address, Host="stranger.example") == 403
    assert status_of(f"{address}sort", b"{}", Origin="http://stranger.example") == 403
    assert status_of(f"{address}sort", b'{"tick": 1}') == 409  # a click from long ago
    assert status_of(f"{address}sort", b"[") == 400


def drag(page, source, target):
    page.locator(source).first.hover()
    page.mouse.down()
    page.locator(target).hover()
    page.mouse.up()


def test_an_owner_sees_and_steers_a_sort_from_two_browsers(tmp_path):
    with NodeGroup() as nodes, sync_playwright() as playwright:
        address, planner = start_cell(nodes, tmp_path)
        strangers_are_refused(address)
        browser, errors, asked = playwright.chromium.launch(executable_path=CHROMIUM), [], []
        wide = browser.new_page(viewport={"width": 1400, "height": 1000})
        narrow = browser.new_page(viewport={"width": 768, "height": 1024}, has_touch=True)
        for page in (wide, narrow):
            page.on("pageerror", lambda error: errors.append(error))
            page.on("dialog", lambda dialog: errors.append(dialog.message))
            page.on("request", lambda request: asked.append(request.url))
            page.goto(address)
            expect(page.locator("#alarm")).to_be_hidden()
        expect(wide.locator(".bin .tag").nth(1)).to_have_text(f"1 · {MARKUP}")

        expect(wide.locator("#caption")).to_have_text("Live")

        wide.click("#look")
        expect(narrow.locator("#objects .object")).to_have_count(5)
        expect(wide.locator("#explanation")).to_contain_text("linkage")
        wide.select_option("[name=n_clusters]", "2")
        expect(narrow.locator("#explanation")).to_contain_text("K-means")
        narrow.select_option("[name=n_clusters]", "3")
        expect(wide.locator("[name=n_clusters]")).to_have_value("3")

        drag(wide, ".object[title*=red]", '[data-target="2"]')
        narrow.locator(".object[title*=green]").first.press("0")
        expect(narrow.locator("#assignments li")).to_have_count(2)
        narrow.locator(".object[title*=blue]").tap()
        narrow.tap("#table-card .choose")
        expect(wide.locator("#reasons")).to_contain_text("assigned to stay")

        wide.click("#sort")
        expect(narrow.locator("#count")).to_contain_text("1 of 5")
        narrow.locator("#runs").scroll_into_view_if_needed()
        expect(narrow.locator("#stop")).to_be_in_viewport(ratio=1)
        narrow.tap("#stop")
        expect(wide.locator("#outcome")).to_have_text("stopped")
        expect(wide.locator("#caption")).to_have_text("Last look")
        for name, page in (("wide", wide), ("narrow", narrow)):
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        nodes.processes["planner"].kill()
        expect(wide.locator("#alarm")).to_contain_text("The cell does not answer")
        expect(wide.locator("#sort")).to_be_disabled()
        nodes.start(planner)
        expect(wide.locator("#alarm")).to_be_hidden()
        assert re.search(r"remembers \d obj.*red .* goes to bin 2 \(reds", nodes.log("planner"))
        expect(wide.locator("#outcome")).to_have_text("stopped")

        wide.click("#sort")
        expect(wide.locator("#outcome")).to_have_text("working")
        nodes.processes["console"].send_signal(signal.SIGKILL)
        expect(wide.locator("#alarm")).to_contain_text("connection")
        nodes.start(graph.CONSOLE)
        expect(wide.locator("#outcome")).to_have_text("incomplete")
        assert bins_by_class(read_json(tmp_path / "truth.json")) == {
            "2x4 green": {0},
            "1x4 blue": {None},
            "2x2 red": {2},
        }
        expect(narrow.locator(".bin img")).to_have_count(4)
        assert all(wide.eval_on_selector_all(".bin img", "all => all.map(i => i.naturalWidth)"))
        with wide.expect_popup() as opened:
            wide.locator("#runs a").first.click()
        expect(opened.value.locator("body")).to_contain_text("bin 2 (reds)")

        wide.click("#add")
        expect(wide.locator("#toast")).to_contain_text("5 pieces added")
        wide.click("#emptied")
        wide.click("#not-emptied")
        status = json.loads(lego_sorter("status", "--json").stdout)
        assert [len(each["ids"]) for each in status["bins"]] == [2, 0, 2]
        wide.click("#emptied")
        wide.click("#really-emptied")
        expect(narrow.locator(".bin img")).to_have_count(0)
        expect(narrow.locator("#assignments li")).to_have_count(3)
    assert not errors
    assert all(url.startswith(address) for url in asked)
