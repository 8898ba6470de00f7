"""Runs in aiconfigurator's environment. Answers each line of JSON arguments with the CPU seconds of an estimate."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial

from timing import cpu_seconds

CALLS = 10


def main() -> None:
    answers = sys.stdout
    with redirect_stdout(sys.stderr):
        from aiconfigurator.cli.api import cli_estimate

        for line in sys.stdin:
            seconds = cpu_seconds(partial(cli_estimate, **json.loads(line)), CALLS)
            print(seconds, file=answers, flush=True)


if __name__ == "__main__":
    main()
