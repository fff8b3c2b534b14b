"""`lookonce serve` under many clients against `stream` on the same pictures, and its memory over many requests.

    python benchmarks/serve.py PICTURES_FOLDER

Both sides are held to AVX2, and so run without bfloat16. The clients run on the same cores as the server. Each keeps
one connection, and sends its next picture as the form field `file` as soon as it has an answer.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil
from published import AVX2

import lookonce
from lookonce.images import is_image

BOUNDARY = "7f3a9c1e5b2d48f6a0c4e8b1d5f97a23"


@contextmanager
def server(model, *options):
    """Its process and its port."""
    command = [sys.executable, "-m", "lookonce", "serve", model, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield psutil.Process(process.pid), int(re.search(r":(\d+) ", process.stdout.readline())[1])
        finally:
            process.terminate()


def request_for(picture):
    part = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{picture.name}"\r\n\r\n'
    body = part.encode() + picture.read_bytes() + f"\r\n--{BOUNDARY}--\r\n".encode()
    headers = (
        f"Host: localhost\r\nContent-Type: multipart/form-data; boundary={BOUNDARY}\r\nContent-Length: {len(body)}"
    )
    return f"POST /predict HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body


def send(port, requests, count, clients):
    """The status and the body of each answer."""
    waiting, answers = islice(cycle(requests), count), []

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in waiting:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            answers.append((int(head.split()[1]), body))
        writer.close()

    async def together():
        await asyncio.gather(*(client() for _ in range(clients)))

    asyncio.run(together())
    return answers


def timed(work, count, process):
    """The result of `work`, with its pictures a second and the processor time that `process` took for each."""
    start, processor = time.perf_counter(), sum(process.cpu_times()[:2])
    result = work()
    seconds, processor = time.perf_counter() - start, sum(process.cpu_times()[:2]) - processor
    return result, {"per_second": round(count / seconds, 1), "processor_ms": round(1000 * processor / count, 2)}


def throughput(args, pictures, requests):
    detector, rounds = lookonce.load(args.model), {"stream": [], "serve": []}
    repeated = list(islice(cycle(pictures), args.count))
    with server(args.model) as (process, port):
        list(detector.stream(repeated[:32]))
        send(port, requests, 32, args.clients)
        for _ in range(args.rounds):
            found, figures = timed(lambda: list(detector.stream(repeated)), args.count, psutil.Process())
            rounds["stream"].append(figures | {"boxes": sum(map(len, found)), "errors": 0})
            answers, figures = timed(lambda: send(port, requests, args.count, args.clients), args.count, process)
            records = [json.loads(body) for status, body in answers if status == 200]
            boxes = sum(len(record["detections"]) for record in records)
            rounds["serve"].append(figures | {"boxes": boxes, "errors": args.count - len(records)})
    return {"detector": repr(detector), **rounds}


def memory(args, requests):
    """The server's resident memory after each tenth of the requests."""
    statuses, megabytes, step = Counter(), {}, args.requests // 10
    lookonce.load(args.model, size=args.memory_size)  # so that the server finds its graph cached, and loads no PyTorch
    with server(args.model, "--size", args.memory_size) as (process, port):
        for _ in range(10):
            statuses.update(status for status, _ in send(port, requests, step, args.clients))
            megabytes[statuses.total()] = round(process.memory_info().rss / 10**6, 1)
    return {"size": args.memory_size, "statuses": statuses, "megabytes": megabytes}


def report(speed, held):
    print(speed["detector"])
    print("\n| | Pictures a second | Processor ms a picture | Boxes | Errors |\n|---|---|---|---|---|")
    rates = {}
    for side in ("stream", "serve"):
        rates[side], processor, boxes = (
            median(each[key] for each in speed[side]) for key in ("per_second", "processor_ms", "boxes")
        )
        print(f"| {side} | {rates[side]} | {processor} | {boxes} | {sum(each['errors'] for each in speed[side])} |")
    print(f"\nserve reaches {rates['serve'] / rates['stream']:.2f} of stream.\n\n| Requests | Resident MB |\n|---|---|")
    for count, megabytes in held["megabytes"].items():
        print(f"| {count:,} | {megabytes} |")
    print(f"\nStatuses: {dict(held['statuses'])}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="nano-voc")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--count", type=int, default=800, help="pictures in each timed round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=20_000, help="for the memory test")
    parser.add_argument("--memory-size", default="128", help="the model's input size in the memory test")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results") / "serve.json")
    args = parser.parse_args()
    if not AVX2.items() <= os.environ.items():  # the libraries read these as they load
        sys.exit(subprocess.call([sys.executable, *sys.argv], env=os.environ | AVX2))
    pictures = sorted(filter(is_image, args.folder.iterdir()))
    requests = list(map(request_for, pictures))
    results = {"clients": args.clients, "speed": throughput(args, pictures, requests), "memory": memory(args, requests)}
    args.results.write_text(json.dumps(results, indent=1) + "\n")
    report(results["speed"], results["memory"])


if __name__ == "__main__":
    main()
