"""Print a session's predictions, with only pyzmq and msgpack: print_predictions.py [HOST:PORT]"""

import sys

import msgpack
import zmq

address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:5770"
context = zmq.Context()

control = context.socket(zmq.REQ)  # The known port tells us the others.
control.connect(f"tcp://{address}")
control.send(msgpack.packb({"v": 1}))
port = msgpack.unpackb(control.recv())["subscribe_port"]

stream = context.socket(zmq.SUB)
stream.connect(f"tcp://{address.rpartition(':')[0]}:{port}")
stream.subscribe(b"prediction")
while True:
    message = msgpack.unpackb(stream.recv_multipart()[1])
    belief = "  ".join(f"{action}: {p:.2f}" for action, p in message["belief"].items())
    print(f"trial {message['trial']}  {message['model']:<12}  {belief}", flush=True)
