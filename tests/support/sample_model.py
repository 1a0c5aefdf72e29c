"""Seeded random sample profiles, as text, and the commands that their tests share."""

import random

from .tools import profdata, profmill, write

STYLES = ("lines", "vtables", "probes", "contexts")
PLAIN_NAMES = ("main", "café", "std::vector<int, A>::at", "operator new", "f.__uniq.12", "a")


def ours(*arguments, **options):
    return profmill("merge", "--sample", "--text", *arguments, **options).out


def theirs(*arguments, **options):
    return profdata("merge", "--sample", "--text", *arguments, **options).out


def sections(path):
    return profdata("show", "--sample", "--show-sec-info-only", path).out


class Program:
    """Its profiles share names, places and checksums, and so overlap in part."""

    def __init__(self, seed, style, functions=12):
        self.random = random.Random(seed)
        self.style = style
        self.names = [f"_ZN2ns{len(str(n)) + 1}f{n}Ev" for n in range(functions)]
        if style in ("lines", "probes"):  # elsewhere LLVM takes only mangled names
            self.names += PLAIN_NAMES
        self.checksums = {name: self.random.getrandbits(64) or 1 for name in self.names}
        self.headings = self.names
        if style == "contexts":
            self.headings = [f"[{context}]" for context in self.contexts(4 * functions)]

    def contexts(self, count):
        found = self.names[:3]
        while len(found) < count:
            caller = self.random.choice(found)
            found.append(f"{caller}:{self.place()} @ {self.random.choice(self.names)}")
        return sorted(set(found))

    def count(self):
        return self.random.getrandbits(self.random.choice((1, 3, 7, 14, 28, 45)))

    def place(self):
        line = self.random.choice((0, 1, 1, 2, 3, 130, 65535))
        return f"{line}{self.random.choice(('', '', '', '.1', '.257', '.4294967295'))}"

    def targets(self, least=0):
        count = max(least, self.random.choice((0, 0, 0, 1, 1, 3, 12)))
        return "".join(f" {name}:{self.count()}" for name in self.random.sample(self.names, count))

    def body(self, name, depth):
        """In no order, and with repeats."""
        indent = " " * depth
        parts = []
        for _ in range(self.random.randrange(6)):
            place = self.place()
            parts.append(f"{indent}{place}: {self.count()}{self.targets()}\n")
            if self.style == "vtables" and self.random.random() < 0.3:
                parts.append(f"{indent}{place}: vtables{self.targets(1)}\n")
        for _ in range(self.random.randrange(3) if depth < 5 and self.style != "contexts" else 0):
            callee = self.random.choice(self.names[:4] + self.names[-3:])
            # LLVM prints vtables twice where a line and a callee share their place.
            place = self.place() if self.style != "vtables" else self.random.randrange(4, 7)
            parts.append(
                f"{indent}{place}: {callee}:{self.count()}\n{self.body(callee, depth + 1)}"
            )
            if self.style == "vtables" and self.random.random() < 0.3:
                parts.append(f"{indent}{place}: vtables{self.targets(1)}\n")
        self.random.shuffle(parts)
        if self.style in ("probes", "contexts"):
            parts.append(f"{indent}!CFGChecksum: {self.checksums[name]}\n")
        return "".join(parts)

    def function(self, heading):
        name = heading.strip("[]").split(" @ ")[-1]
        text = f"{heading}:{self.count()}:{self.count()}\n{self.body(name, 1)}"
        if self.style == "contexts" and self.random.random() < 0.5:
            text += f" !Attributes: {self.random.randrange(1, 4)}\n"
        return text

    def profile(self):
        chosen = self.random.sample(self.headings, len(self.headings) * 3 // 4)
        return "".join(self.function(heading) for heading in chosen)

    def files(self, count):
        return [write(f"in{number}.txt", self.profile()) for number in range(count)]
