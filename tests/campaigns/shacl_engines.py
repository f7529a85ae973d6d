"""The default engine against pyshacl: `PYTHONPATH=tests python tests/campaigns/shacl_engines.py [CASES [FIRST_SEED]]`.

Half the cases go to pyshacl as it is published. The others hold what that gets wrong, and go to `--engine pyshacl`.
"""

import sys

from support.shacl_cases import disagreement


def main(cases=5000, first_seed=0):
    failures = 0
    for seed in range(first_seed, first_seed + cases):
        if text := disagreement(seed):
            failures += 1
            print(text, end="\n\n", flush=True)
    print(f"{cases:,} cases, {failures} disagreements")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
