"""Many visitors who drag at once, each sending the page's own requests as fast as they are answered."""

import json
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click
import httpx
import psutil

from benchmarks.browser import Server

PLACES = 6  # On each visitor's path.


class Visitor:
    """Has a face of their own, and first learns alone what each place of their drag must look like."""

    def __init__(self, url: str, number: int, places: int = PLACES):
        self.client, self.number = httpx.Client(base_url=url, trust_env=False, timeout=60), number
        parts = self.client.get("/config").json()["components"]
        [self.tab] = [part["id"] for part in parts if part["props"].get("elem_id") == "editor-tab"]
        model = "cats" if number % 5 == 4 else "faces"
        start = {"model": model, "edit": self.ask("describe", {"model": model})["gallery"][0]["edit"]}
        seeds = {"kind": "reseed", "shape_seed": number, "appearance_seed": number}
        start["edit"] = self.ask("frame", start | {"action": seeds})["edit"]
        targets = [(0.02 * math.cos(place), 0.02 * math.sin(place)) for place in range(places)]
        self.requests = [
            start | {"action": {"kind": "drag", "point": 2, "target": target, "relative": True}}
            for target in targets
        ]
        self.pictures = [self.ask("frame", request)["picture"] for request in self.requests]
        self.frames = self.mix_ups = self.errors = 0

    def ask(self, function: str, data: object) -> Any:
        body = {
            "session_hash": f"v{self.number}",
            "component_id": self.tab,
            "fn_name": function,
            "data": data,
        }
        return json.loads(
            self.client.post("/gradio_api/component_server/", json=body).raise_for_status().json()
        )

    def drag(self, goes_on: Callable[[Visitor], bool]) -> None:
        while goes_on(self):
            place = self.frames % len(self.requests)
            try:
                self.mix_ups += self.ask("frame", self.requests[place])["picture"] != self.pictures[place]
            except httpx.HTTPError, KeyError:
                self.errors += 1
            self.frames += 1


@click.command(help=__doc__)
@click.option("--visitors", "count", default=20)
@click.option("--minutes", default=5)
def main(count: int, minutes: int) -> None:
    with Server("--device", "cpu") as server, ThreadPoolExecutor(count) as pool:
        visitors = [Visitor(server.url, number) for number in range(count)]
        end = time.monotonic() + 60 * minutes
        drags = [pool.submit(visitor.drag, lambda _: time.monotonic() < end) for visitor in visitors]
        for _ in range(minutes):
            time.sleep(60)
            print(f"Server {psutil.Process(server.process.pid).memory_info().rss >> 20} MiB", flush=True)
        for drag in drags:
            drag.result()
    frames = [visitor.frames for visitor in visitors]
    print(
        f"{sum(frames)} frames, {min(frames)} to {max(frames)} each; "
        f"{sum(each.errors for each in visitors)} errors, {sum(each.mix_ups for each in visitors)} mixed up"
    )


if __name__ == "__main__":
    main()
