# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: damage.py RECORDING COUNT. Writes cut or corrupted copies, named damaged-SEED."""
import random
import sys
from pathlib import Path

whole = Path(sys.argv[1]).read_bytes()
for seed in range(int(sys.argv[2])):
    chance = random.Random(seed)
    copy = bytearray(whole)
    if seed % 5 == 0:
        del copy[chance.randrange(len(copy)):]
    else:
        # The header comes first and the features last, and most that can go wrong is there.
        for _ in range(chance.randint(1, 12)):
            at = chance.choice([chance.randrange(-2000, 1000), chance.randrange(len(copy))])
            for i in range(chance.choice([1, 1, 4, 8])):
                copy[(at + i) % len(copy)] = chance.choice([0, 1, 0x7f, 0x80, 0xff])
    Path(f"damaged-{seed}").write_bytes(copy)
