"""Headless Chromium, driven over the pipe of its DevTools protocol."""

import json
import os
import select
import shutil
import subprocess
from pathlib import Path

# The page needs no network, and the browser is to use none of its own.
FLAGS = """--headless --remote-debugging-pipe --no-first-run --disable-gpu --disable-quic
    --disable-background-networking --disable-component-update --disable-sync
    --disable-dev-shm-usage --disable-smooth-scrolling""".split()
FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND"] + ["--no-sandbox"] * (os.geteuid() == 0)
TIMEOUT = 120
SETTLE = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    """One tab. `problems` gathers all that reaches its console, and `requests` all it loads."""

    def __init__(self, folder):
        # It reads descriptor 3 and writes 4.
        script = 'exec "$@" 3<&0 4>&1 </dev/null >"$0/log" 2>&1'
        command = [shutil.which("chromium") or "chromium", *FLAGS, f"--user-data-dir={folder}"]
        self.process = subprocess.Popen(
            ["sh", "-c", script, folder, *command, "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.received, self.count, self.session = bytearray(), 0, {}
        self.problems, self.requests, self.loads = [], [], 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 800)

    def close(self):
        self.process.stdin.close()
        self.process.wait(TIMEOUT)
        self.process.stdout.close()

    def receive(self):
        while 0 not in self.received:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Chromium hangs"
            piece = self.process.stdout.read(1 << 20)
            assert piece, "Chromium has gone"
            self.received += piece
        text, _, self.received = self.received.partition(b"\0")
        message = json.loads(text)
        method = message.get("method")
        if method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(message["params"])
        elif method == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self.loads += method == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def value(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def open(self, path, link=""):
        for url in ("about:blank", Path(path).resolve().as_uri() + link):
            loads = self.loads
            self.call("Page.navigate", url=url)
            while self.loads == loads:
                self.receive()
        self.value(SETTLE)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def each(self, selector, expression):
        """A value for each element `e` that is shown."""
        shown = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{shown}.filter((e) => e.checkVisibility()).map((e) => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else "\r" * (key == "Enter")
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
            self.value(SETTLE)

    def click(self, selector, text=""):
        """With the mouse, on the first such element that has this text."""
        box = self.each(selector, "e.getBoundingClientRect().toJSON()")[
            [text in own for own in self.texts(selector)].index(True)
        ]
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for step in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **place)
        self.value(SETTLE)
