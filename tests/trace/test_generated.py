"""Random programs that print what they do. The trace must tell the same story."""

import random
import unittest

from support import COMPILERS
from tracing import Case

PRELUDE = """
    static int depth;
    struct Told {
        const char *name;
        long padding = 0; // an array of a single word may pass for a counter, and go unnamed
        Told(const char *kind, const char *name, void (*body)()) : name(name) {
            printf("%s %s %d\\n", kind, name, depth++);
            body();
            depth--;
        }
        ~Told() { printf("destructor %s 0\\n", name); }
    };
"""


def generate(chance):
    """Statics use only later ones, so that there is no cycle."""
    count = chance.randint(5, 40)

    def uses(first):
        later = range(first, count)
        return "[] {" + "".join(f"f{n}();" for n in chance.sample(later, min(len(later), chance.randint(0, 3)))) + "}"

    lines = [PRELUDE, *(f"void f{n}();" for n in range(count))]
    for n in range(count):
        brackets = chance.choice(("", "", "[1]"))
        arguments = f'{{"first-use", "f{n}()::told", {uses(n + 1)}}}'
        lines.append(f"void f{n}() {{ static Told told{brackets}{{{arguments if brackets else arguments[1:-1]}}}; }}")
    for n in range(chance.randint(1, 8)):
        brackets = chance.choice(("", "[1]"))
        arguments = f'{{"initializer", "g{n}", {uses(0)}}}'
        lines.append(f"__attribute__((init_priority({chance.randrange(200, 9000, 10) + n}))) "
                     f"Told g{n}{brackets}{{{arguments if brackets else arguments[1:-1]}}};")
    lines.append(f"int main() {{ {uses(0)}(); }}")
    return "\n".join(lines)


class Generated(Case):
    def test_the_trace_is_what_the_program_says_it_did(self):
        for seed in range(16):
            chance = random.Random(seed)
            compiler, flags = COMPILERS[seed % 2], chance.choice(("-O0", "-O1", "-O2"))
            with self.subTest(seed=seed, compiler=compiler, flags=flags):
                program = self.program(generate(chance), flags, compiler)
                trace = self.trace(program)
                own = [event for event in trace.events
                       if event["module"] == str(program) and event.get("variables") != []
                       and not event.get("toolchain")]
                told = [f"{event['kind']} {' '.join(event.get('variables', [event['name']]))} {event['depth']}"
                        for event in own]
                self.assertEqual(told, trace.stdout.splitlines())
                self.assertEqual(sum(event["self_ns"] for event in trace.events),
                                 sum(event["duration_ns"] for event in trace.events if event["depth"] == 0))


unittest.main()
