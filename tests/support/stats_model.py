"""Compiler statistics: files as LLVM writes them, and an independent count."""

import json
from collections import Counter
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from pathlib import Path

from .tools import profmill, write

WIDE = Context(prec=200)


def llvm_text(members):
    """Members are a dict or pairs. A float is a timer, and a string is written as it is."""
    pairs = members.items() if isinstance(members, dict) else members
    lines = (
        f'\t"{key}": {value:.16e}' if isinstance(value, float) else f'\t"{key}": {value}'
        for key, value in pairs
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def write_stats(path, members):
    return write(path, llvm_text(members))


def exact(text):
    return json.loads(text, parse_float=Decimal)


def to_18_places(text):
    return Decimal(text).quantize(Decimal("1e-18"), ROUND_HALF_UP, WIDE)


def count(paths):
    sums = Counter()
    with localcontext(WIDE):
        for path in paths:
            text = Path(path).read_text()
            for key, value in json.loads(text, object_pairs_hook=list, parse_float=to_18_places):
                sums[key] += value
    return dict(sums)


def stats(*arguments, **options):
    return exact(profmill("stats", *arguments, **options).out)


def metrics_by_test(text):
    return {test["name"].split(" :: ")[1]: test["metrics"] for test in exact(text)["tests"]}
