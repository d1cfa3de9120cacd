"""What the virtual machine's words mean.

A value is a code: `2 * n` for a small integer n, and `2 * offset + 1` for a record on the heap.
Records are hash-consed, so two codes are equal just when the values have the same types, items
and order. Python's looser `==` is the record's `SAME`.
"""

NOTHING = -1  # no code
LARGEST = 2**62  # the codes of small integers lie strictly within this
LONGEST = 4096  # items in a record that machine code makes; Python makes longer ones
DEEPEST = 30  # records within records

# A record's items start at 0, and these come before them.
KIND, LENGTH, FLAGS, SAME = -1, -2, -3, -4
HEADER = 4
# A kind is `FORMS * n + form`, where n is 0 for the built-in type. A dict's keys and values
# alternate. A `SET` lists its members by their codes. A `FROZEN_SET` is one object of Python's,
# with a kind of its own, and lists them as that yields them. The items of a `TEXT` are code points.
# A `SHAPE` is no value, but the `CLASSES` of a container.
ATOM, TUPLE, LIST, DICT, SET, FROZEN_SET, DATACLASS, BOX, TEXT, SHAPE = range(10)
FORMS = 16
COUNTER = FORMS + DICT
# The first records are three atoms, each of one item.
FALSE, TRUE, UNBOUND = (2 * (HEADER + n * (HEADER + 1)) + 1 for n in range(3))
ATOM_STEP = TRUE - FALSE

# Flags that a record has only if all its items do.
KNOWN = 1  # Python has no way to tell it from another value with the same code
FROZEN = 2  # it cannot change
COMPARABLE = 4  # `SAME` decides `==`
PLAIN = 8  # a call of the rules takes it as it is, if all the arguments are so
CANONICAL = 16  # a call of the rules always takes it as it is
SETTLED = 32  # it holds no call of the rules
ORDERED = 64  # it holds no `SET`, whose order in Python is not known
INHERITED = 127
KEY = FROZEN | COMPARABLE
TRUTHY, FALSY = 128, 256
COMPOUND = 512  # a sum, `max` or `min` of calls
DEPTH = 1024  # the unit of the count above the flags
# Above that, a code for the named tuples and enums in a value, whose classes `==` ignores; or 0.
CLASSES = 64 * DEPTH

# An instruction's words. Its operands, which are registers, follow. `LAST` is the entry of its
# memo table that was used last, and `SKIPS` how many more times a `BYPASS` is taken. In control
# instructions, `HITS` says whether it has ever jumped, and `MISSES` whether it has ever gone on.
OPCODE, RESULT, NEXT, TARGET, HITS, MISSES, LAST, SKIPS, COUNT, OPERANDS = range(10)

# Control. `BEGIN`, `PUSH` and `COLLECT` make a list on the stack.
# `REPEATS` tells which calls of the rules along this path are equal.
# A `BYPASS` is a `CACHE` that has missed too often, and only jumps until its next trial.
JUMP, JUMP_IF, JUMP_UNLESS, MOVE, STEP, STOP, CHECK, GUARD, DISOWN = range(9)
ASK, CALL, RETURN, STORE, BEGIN, PUSH, COLLECT, REPEATS, IS_COMPOUND, BYPASS = range(9, 19)
# Memo tables: one that Python fills, and one that the code at its target fills, up to a `STORE`.
LOOKUP, CACHE = range(19, 21)
# Operations. Each is a `LOOKUP` for operands that machine code does not handle.
ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT = range(21, 31)
LESS, AT_MOST, MORE, AT_LEAST, EQUAL, UNEQUAL, IS, NOT, NEGATE, ABS = range(31, 41)
MAX_OF_TWO, MIN_OF_TWO, KIND_OF, FIELD, BUILD, READ, ITEM, LEN, IN, GET, INDEX = range(41, 52)
TALLY, SUM, MAX, MIN, ITEMS, CONVERT, SLICE, SORT, REVERSE, PUT = range(52, 62)
APPEND, INCLUDE, REMOVE, VALUES, PAIRS, ENUMERATE, ZIP, DISCARD = range(62, 70)

# The machine's state starts with a triple for each array that Python can enlarge.
USED, SIZE = 1, 2  # after its address
HEAP, HEAP_TABLE, ROWS, ROW_TABLE, CODE, REGISTERS, PHASES, STACK, CALLS = range(0, 27, 3)
SCRATCH, FRAMES, FRAME_TABLE, CURRENT, EDGES, SPECS, INDPTR, INDICES, AFFINES = range(27, 54, 3)
ORIGINS, NODE_NUMBERS, RECENT = range(54, 63, 3)
# For each affine map, 1 if it changes seats that are told apart. For each spec, a bit for each seat
# from which a given strategy makes that choice.
TURNS, GIVEN_SEATS = 63, 66
NODE_COUNT, POSITION_COUNT = 69, 70  # side by side, as `CallBuffer.counts`
STATUS, PC, ANSWER, FULL, WANTED, WIDTH, FIRST_CALL, POSITION, FRAME, EPOCH = range(71, 81)
AFFINE, CALLED, EDGE_COUNT, MAX_NODES, MAX_EDGES, PAUSE_AT, LONGEST_CALL = range(81, 88)
MAX_LENGTH, SAMPLE_AT, GIVEN = 88, 89, 90  # a request's arguments start at `GIVEN`
# For templates: whether one is being recorded, how many edges' worth of time that may yet take, and
# the edges of a call that is worth one; 0 if none is.
IS_RECORDING, CREDIT, WIDE_FROM = 94, 95, 96
HAS_LOOKALIKES = 97  # whether a position has been called by two spellings, as `f(1)` and `f(True)`
STATE_WORDS = 98
COLUMNS = SPECS, INDPTR, INDICES, AFFINES

# A phase's row in `PHASES`: where its code starts, its bare `return`'s spec, and its templates.
START, GO_ON, TEMPLATES, PHASE_WORDS = range(4)

# A node's row in `ORIGINS` has its spec, the node before it in the same call, the move from there,
# and its seat: 0, or 1 for the other. A position's begins with its number, and -1.
# `NODE_NUMBERS` has each position's node for each seat, or -1.
PARENT, MOVE_THERE, SEAT, ORIGIN_WORDS = range(1, 5)

# Why the machine stopped. `UNTRIED` leaves in `WANTED` the word of code that Python must set, or
# `NOTHING` if the edge is only due as a sample. A `WIDE` call is done, and may be worth a template.
# `NEEDS_MOVES` asks what a given strategy plays at the node in hand.
DONE, MISSED, NEEDS_ROOM, UNUSUAL, PAUSED, TOO_LARGE, UNTRIED, WIDE, NEEDS_MOVES = range(9)
ASKED, LEFT = 9, 10  # which never reach Python
# Requests other than a position to expand.
RESUME_CALL, RESUME_SEARCH, MAKE, NUMBER, FIND, REHASH = range(-1, -7, -1)

# A call of the rules in `CALLS`. Its settings, as they were given, are known by a number.
CALL_DIGEST, CALL_SETTINGS, CALL_PHASE, CALL_COUNT, CALL_ARGUMENTS = range(5)
# The first item of an offer is `spec + INNER * is_inner + AFFINE_UNIT * affine`. The last two are
# for a part of a returned expression: whether it is not the whole, and the edge that leads to it.
INNER, AFFINE_UNIT = 2**30, 2**31

RECENT_BITS = 16  # `RECENT` has two words for each of `2**RECENT_BITS` results
MAX_PHASES = 2**24
MAX_CALLS = 256  # of the rules, along one path
MAX_ARGUMENTS = 64  # which arrive in the first registers
