"""Times `coopls serve` as an editor sees it, on generated shaders. Prints Markdown tables. Needs Linux's /proc.

An edit is timed from sending it to receiving the diagnostics of that version, which include the kernel rules.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

HEADER = """\
using namespace linalg;
typealias Left = CoopMat<half, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixA>;
typealias Right = CoopMat<half, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixB>;
typealias Sum = CoopMat<float, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixAccumulator>;
StructuredBuffer<half> weights;
StructuredBuffer<half> activations;
RWStructuredBuffer<float> outputs;

float activate(float x) { return x > 0.0 ? x : x * 1000e-5; }
"""

LAYER = """
// Layer {index} of the network.
void layer{index}(uint block, uint steps{index}_1000)
{{
    const float gain{index} = 1000e-3;
    Sum sum = Sum(0.0);
    for (uint step = 0; step < 4; ++step)
    {{
        Left w = Left.Load<CoopMatMatrixLayout.RowMajor>(weights, ({index} * 4 + step) * 256, 16);
        Right x = Right.Load<CoopMatMatrixLayout.ColumnMajor>(activations, (block * 4 + step) * 256, 16);
        sum = coopMatMulAdd<float, false>(w, x, sum);
    }}
    for (int i = 0; i < sum.GetLength(); ++i)
        sum[i] = activate(sum[i] * gain{index});
    sum.Store<CoopMatMatrixLayout.RowMajor>(outputs, ({index} * 64 + block) * 256, 16);
}}
"""

Message = dict[str, Any]


def network(layers: int) -> str:
    calls = "".join(f"    layer{index}(group.x, 4);\n" for index in range(layers))
    entry = f'\n[shader("compute")]\n[numthreads(32, 1, 1)]\nvoid infer(uint3 group : SV_GroupID)\n{{\n{calls}}}\n'
    return '#include "common.slang"\n' + "".join(LAYER.format(index=index) for index in range(layers)) + entry


class Connection:
    """The least of a client, so that the times are the server's."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self._pid, self._input, self._output = process.pid, process.stdin, process.stdout

    def send(self, method: str, params: Message, **fields: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._input.flush()

    def receive(self, is_wanted: Callable[[Message], bool]) -> Message:
        while True:
            headers = dict(line.rstrip().split(b": ") for line in iter(self._read_line, b"\r\n"))
            message: Message = json.loads(self._output.read(int(headers[b"Content-Length"])))
            if is_wanted(message):
                return message

    def _read_line(self) -> bytes:
        return self._output.readline() or sys.exit("the server ended")

    def request(self, method: str, params: Message) -> Any:
        self.send(method, params, id=1)
        return self.receive(lambda message: message.get("id") == 1)["result"]

    def resident_mib(self) -> float:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{self._pid}/status").read_text().splitlines())
        return int(status["VmRSS"].split()[0]) / 1024


class Buffer:
    def __init__(self, connection: Connection, path: Path) -> None:
        self._connection, self._uri, self._text, self._version = connection, path.as_uri(), path.read_text(), 1
        document = {"uri": self._uri, "languageId": "slang", "version": 1, "text": self._text}
        connection.send("textDocument/didOpen", {"textDocument": document})

    def position(self, offset: int) -> Message:
        return {"line": self._text.count("\n", 0, offset), "character": offset - self._text.rfind("\n", 0, offset) - 1}

    def typing(self, anchor: str, length: int, text: Callable[[int], str]) -> Callable[[], None]:
        """An action that overwrites the `length` characters after `anchor`, with another text each time."""
        start = self._text.index(anchor) + len(anchor)
        span = {"start": self.position(start), "end": self.position(start + length)}

        def edit() -> None:
            self._version += 1
            change = {"range": span, "text": text(1000 + self._version % 9000)}
            document = {"uri": self._uri, "version": self._version}
            self._connection.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

        return edit

    def expect(self, count: int) -> None:
        """Wait for the next diagnostics of this version. A wrong number of them would make the time meaningless."""

        def is_current(message: Message) -> bool:
            params = message.get("params", {})
            return bool(params.get("uri") == self._uri and params.get("version") == self._version)

        found = self._connection.receive(is_current)["params"]["diagnostics"]
        if len(found) != count:
            sys.exit(f"expected {count} diagnostics, but got {[item['message'] for item in found]}")

    def asking(self, method: str, after: str) -> Callable[[], None]:
        params = {"textDocument": {"uri": self._uri}, "position": self.position(self._text.rindex(after) + len(after))}
        return lambda: self._connection.request(method, params) or sys.exit(f"{method} gave nothing")


@contextmanager
def project(lines: int) -> Iterator[tuple[Connection, Path, int]]:
    """A running server, the folder of a shader of about so many lines, and the index of its middle layer."""
    layers = lines // (LAYER.count("\n") + 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "common.slang").write_text(HEADER)
        (folder / "network.slang").write_text(network(layers))
        command = [sys.executable, "-m", "coopls", "serve"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            connection = Connection(process)
            connection.request("initialize", {"processId": None, "rootUri": folder.as_uri(), "capabilities": {}})
            connection.send("initialized", {})
            try:
                yield connection, folder, layers // 2
            finally:
                process.kill()


def median_ms(edit: Callable[[], None], answer: Callable[[], None], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        edit()
        answer()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def measure(lines: int, repeats: int) -> dict[str, float]:
    spawned = time.perf_counter()
    with project(lines) as (connection, folder, middle):
        initialised = time.perf_counter()
        shader = Buffer(connection, folder / "network.slang")
        shader.expect(0)
        figures = {
            "Start the server (ms)": (initialised - spawned) * 1000,
            "Open, to diagnostics (ms)": (time.perf_counter() - initialised) * 1000,
            "Memory after opening (MiB)": connection.resident_mib(),
        }
        header = Buffer(connection, folder / "common.slang")
        shader.expect(0)
        in_body = shader.typing(f"gain{middle} = ", 7, "{}e-3".format)
        edits = {
            "Edit a comment": (shader.typing(f"// Layer {middle} of ", 4, str), 0),
            "Edit a body, making an error": (shader.typing(f"gain{middle} = ", 7, "no_{}".format), 1),
            "Edit a body, leaving it valid": (in_body, 0),
            "Edit a signature": (shader.typing(f"steps{middle}_", 4, str), 0),
            "Edit an included file": (header.typing("x : x * ", 4, str), 0),
        }
        for name, (edit, errors) in edits.items():
            figures[f"{name} (ms)"] = median_ms(edit, partial(shader.expect, errors), repeats)
        for name, after in (("hover", "coopMatMul"), ("completion", "CoopMatMatrixLayout.")):
            ask = shader.asking(f"textDocument/{name}", after)
            figures[f"Edit, then {name} (ms)"] = median_ms(in_body, ask, repeats)
    return figures


def memory_over_edits(lines: int, edits: int) -> dict[int, float]:
    with project(lines) as (connection, folder, middle):
        shader = Buffer(connection, folder / "network.slang")
        shader.expect(0)
        cycle = [
            (shader.typing(f"gain{middle} = ", 7, "no_{}".format), 1),
            (shader.typing(f"gain{middle} = ", 7, "{}e-3".format), 0),
            (shader.typing(f"steps{middle}_", 4, str), 0),
        ]
        samples = {0: connection.resident_mib()}
        for count in range(1, edits + 1):
            edit, errors = cycle[(count - 1) % len(cycle)]
            edit()
            shader.expect(errors)
            if count % (edits // 5) == 0:
                samples[count] = connection.resident_mib()
    return samples


def print_table(headings: list[str], rows: dict[str, list[float]]) -> None:
    print(f"| | {' | '.join(headings)} |\n|---|{'---:|' * len(headings)}")
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join(f'{figure:,.1f}' for figure in figures)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[250, 5_000, 50_000], help="the sizes to time")
    parser.add_argument("--repeats", type=int, default=21, help="edits of each kind; the median is shown")
    parser.add_argument("--edits", type=int, default=5_000, help="edits to 5,000 lines while watching memory, or 0")
    arguments = parser.parse_args()
    columns = [measure(lines, arguments.repeats) for lines in arguments.lines]
    rows = {name: [column[name] for column in columns] for name in columns[0]}
    print_table([f"{lines:,} lines" for lines in arguments.lines], rows)
    if arguments.edits >= 5:
        samples = memory_over_edits(5_000, arguments.edits)
        print_table([f"{count:,} edits" for count in samples], {"Memory (MiB)": list(samples.values())})


if __name__ == "__main__":
    main()
