"""Say where to point a camera whenever somebody else speaks. Usage: python camera.py HOST PORT ROOM"""

import json
import sys

from paho.mqtt import subscribe

host, port, room = sys.argv[1:]
latest = {"status": "offline", "state": "{}", "shot": None}


def switch(client, userdata, message):
    latest[message.topic.rpartition("/")[2]] = message.payload.decode()
    state = json.loads(latest["state"]) if latest["status"] == "online" else {}  # else it is a leftover
    shot = next((state["names"].get(speaker, speaker) for speaker in state.get("speaking", [])), "the whole room")
    if shot != latest["shot"]:
        latest["shot"] = shot
        print(f"camera on {shot!r}", flush=True)  # drive the real thing here


subscribe.callback(switch, [f"live-aib/{room}/status", f"live-aib/{room}/state"], hostname=host, port=int(port))
