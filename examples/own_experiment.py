"""One bumper-table trial from your own script, with caromlab's models beside it.

Copy caromlab's streaming/client.py next to this file: it needs only pyzmq and msgpack. Start
`caromlab serve --task bumper`, then run: python own_experiment.py [HOST:PORT]
"""

import sys
import time

from client import Client

TABLE = {
    "format": "caromlab-scene",
    "version": 1,
    "task": "bumper",
    "width": 1000,
    "height": 620,
    "ball": {"x": 180, "y": 300, "vx": 300, "vy": 0, "radius": 20},
    "red": {"left": 800, "top": 150, "right": 900, "bottom": 450},
    "green": {"left": 20, "top": 20, "right": 120, "bottom": 120},
}
DURATION_S = 2.0


def flip() -> None:
    """Stands for your drawing, such as PsychoPy's win.flip()."""
    time.sleep(1 / 60)


def red_key_is_down(time_s: float) -> bool:
    """Stands for your keyboard."""
    return 0.5 < time_s < DURATION_S


def run_trial(client: Client, trial: int) -> None:
    client.publish("scene", trial=trial, name="straight", scene=TABLE)
    flip()
    onset_t, held = client.now(), False
    client.publish("trial", trial=trial, event="onset", t=onset_t)
    while (time_s := client.now() - onset_t) < DURATION_S:
        client.publish(
            "ball", trial=trial, time_s=time_s, x=180 + 300 * time_s, y=300, vx=300, vy=0
        )
        if red_key_is_down(time_s) != held:
            held = not held
            client.publish("key_edge", action="red", down=held)
        for _, prediction in client.receive():
            print(
                f"{time_s:.2f} s  {prediction['model']:<12} red {prediction['belief']['red']:.2f}"
            )
        flip()
    client.publish("trial", trial=trial, event="end")
    if held:
        client.publish("key_edge", action="red", down=False)
    client.flush()  # The trial is now on disk.


if __name__ == "__main__":
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:5770"
    with Client(address, "my-experiment", topics=["prediction"]) as client:
        run_trial(client, 1)
