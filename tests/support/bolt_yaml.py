"""BOLT's YAML profiles as Python values, and their sum."""

from collections import Counter

import yaml

COUNTS = {"exec", "extern", "events", "cnt", "mis"}


def load(text):
    # `off` is a key here, and no boolean.
    return yaml.load(text.replace(" off:", " 'off':"), yaml.CSafeLoader)


def facts(*profiles):
    """The sum of the counts that are not zero, and all else that is said of the functions."""
    counts, rest = Counter(), set()

    def add(place, item):
        for key, value in item.items():
            if key in COUNTS:
                counts[(*place, key)] += value
            elif key not in ("blocks", "calls", "succ", "inline_tree"):
                rest.add((*place, key, repr(value)))

    for profile in profiles:
        for function in profile["functions"]:
            name = function["name"]
            add([name], function)
            rest.update((name, *node) for node in inline_tree(profile, function))
            for block in function.get("blocks", []):
                add([name, block["bid"]], block)
                for call in block.get("calls", []):
                    add([name, block["bid"], call["off"], call["fid"], call.get("disc")], call)
                for successor in block.get("succ", []):
                    add([name, block["bid"], successor["bid"]], successor)
    return +counts, rest


def inline_tree(profile, function):
    """Its nodes, with the GUIDs and hashes that their numbers stand for."""
    table, guid = profile.get("pseudo_probe_desc"), 0
    for number, node in enumerate(function.get("inline_tree", [])):
        guid = node.get("g", guid)
        meaning = (table["gs"][guid], table["hs"][table["gh"][guid]]) if table else guid
        yield number, meaning, node.get("p", 0), node.get("cs", 0)
