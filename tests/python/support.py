"""The examples, and the `knowable` script that the wheel installs."""

import json
import subprocess
import sysconfig
from decimal import Decimal
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
EXPENSE = EXAMPLES / "expense"
SCRIPT = str(Path(sysconfig.get_path("scripts")) / "knowable")


def cli(store: Path, *args: object, code: int = 0) -> Any:
    done = subprocess.run([SCRIPT, "--store", store, "--json", *map(str, args)], capture_output=True, check=False)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout, parse_float=Decimal)


def agent(store: Path, mode: str = "auto") -> Client:
    """The official client, on a server that reads as ana."""
    args = ["mcp", "--store", str(store), "--as", "ana", "--playbook", str(EXPENSE / "playbook.toml")]
    return Client(StdioServerParameters(command=SCRIPT, args=args), mode=mode)


async def call(client: Client, tool: str, **arguments: object) -> Any:
    """A tool's answer, or the text of its failure."""
    result = await client.call_tool(tool, arguments)
    text = result.model_dump()["content"][0]["text"]
    if result.is_error:
        return text
    assert json.loads(text) == result.structured_content
    return result.structured_content
