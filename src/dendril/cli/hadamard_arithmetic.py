"""dendril hadamard calculate"""

import json
import math
from typing import Annotated, Any, Literal

import numpy as np
from cyclopts import Parameter

from dendril import hadamard
from dendril.cli.options import AsJson
from dendril.errors import InputError
from dendril.hadamard._checked import generator, probability, whole_number
from dendril.hadamard._checked import shown as shown_number
from dendril.hadamard.designs import shortest_design
from dendril.hadamard.outputs import Decoding
from dendril.hadamard.switches import Method

_MODULI = "7,11,15,19,23,31"
_MOST_LINES = 1 << 26  # over all trials
_SIGNS = {"add": " + ", "subtract": " - ", "multiply": " × ", "compare": " against "}
_ORDERS = {-1: "less", 0: "equal", 1: "greater"}


def calculate(
    operation: Literal["add", "subtract", "multiply", "compare"],
    numbers: list[int],
    /,
    *,
    moduli: str | None = None,
    spare: str | None = None,
    modulo: int | None = None,
    base: int | None = None,
    flip: float = 0,
    lesion: float = 0,
    method: Annotated[Method | None, Parameter(show_default=False)] = None,
    decoding: Decoding = "nearest",
    trials: int = 1000,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Do arithmetic through noisy arrays, and count how often it comes out right.

    Parameters
    ----------
    operation
        What to do with the numbers.
    numbers
        Two whole numbers, or more to add.
    moduli
        The sizes of co-prime arrays, whose product bounds the result. By default 7,11,15,19,23,31.
    spare
        Sizes of larger arrays that correct errors, such as 43,47.
    modulo
        Use just one array of this size, and wrap round.
    base
        Use digits in this base, with carry.
    flip
        The chance that each line is flipped, at every step.
    lesion
        The share of each array's synapses to remove at random.
    method
        How to multiply. By default, stride.
    decoding
        Take the nearest row, or fire at a threshold.
    trials
        How many times to run it.
    seed
        For the lesions and the noise.
    """
    if len(numbers) < 2 or (len(numbers) > 2 and operation != "add"):
        raise InputError(f"give two numbers to {operation}{', or more' * (operation == 'add')}")
    if (moduli is not None or spare is not None) + (modulo is not None) + (base is not None) > 1:
        raise InputError("give only one of --moduli (with --spare), --modulo and --base")
    if method and (operation != "multiply" or base is not None):
        raise InputError("--method is only for multiply, without --base")
    if modulo is not None and operation == "compare":
        raise InputError("numbers that wrap round have no order; use --moduli or --base")
    rng, (a, b, *_) = generator(seed), numbers
    noise = hadamard.Noise(flip, seed=rng)
    results = {
        "add": sum(numbers),
        "subtract": a - b,
        "multiply": a * b,
        "compare": (a > b) - (a < b),
    }
    exact = results[operation]

    def built(size: int | hadamard.Design) -> hadamard.HadamardArray:
        array = hadamard.HadamardArray(size)
        return array.lesion(probability(lesion, "--lesion"), seed=rng) if lesion else array

    circuit: Any
    if modulo is not None:
        circuit, exact = hadamard.SwitchArray(built(modulo), noise, decoding), exact % modulo
        numbers = [whole_number(n, f"a number modulo {modulo}", 0, modulo - 1) for n in numbers]
    elif base is not None:
        design = shortest_design(hadamard.PlaceValueCalculator(base, 1).base ** 2)
        count = math.ceil(math.log(max(exact, *numbers, 1) + 1, base) + 1e-9)
        arrays = [built(design) for _ in range(whole_number(count, "the number of digits", 1, 100))]
        circuit = hadamard.PlaceValueCalculator(base, arrays, noise, decoding)
    else:
        main, extra = _sizes(_MODULI if moduli is None else moduli), _sizes(spare or "")
        circuit = hadamard.Calculator(map(built, main), map(built, extra), noise, decoding)
        if max(exact, *numbers) >= circuit.size:
            most = shown_number(circuit.size - 1)
            raise InputError(f"the arrays count from 0 to {most}; give more --moduli, or --base 10")
    sizes = [switch.v for switch in getattr(circuit, "switches", [circuit])]
    whole_number(trials, "--trials", 1, _MOST_LINES // sum(sizes))
    operands = [np.full(trials, n, np.int64 if abs(n) < 1 << 63 else object) for n in numbers]
    answers = getattr(circuit, operation)(*operands, **({"method": method} if method else {}))

    is_failed = np.isnan(answers) if operation == "compare" else answers < 0
    values, counts = np.unique(answers[~is_failed], return_counts=True)
    answer = int(values[counts.argmax()]) if len(values) else None
    right, failed = int(np.sum(answers == exact)), int(is_failed.sum())
    tally = {"right": right, "wrong": trials - right - failed, "no_output": failed}
    if as_json:
        print(
            json.dumps(
                {"exact": exact, "answer": answer, "arrays": sizes, "trials": trials} | tally
            )
        )
        return
    shown = {None: "no output"} | (_ORDERS if operation == "compare" else {})
    question = _SIGNS[operation].join(map(str, numbers))
    wrap = "" if modulo is None else f" mod {modulo}"
    truth = "" if answer == exact else f", where the truth is {shown.get(exact, exact)}"
    print(f"{question}{':' if answer in shown else ' ='} {shown.get(answer, answer)}{wrap}{truth}")
    print(
        f"Through arrays of {', '.join(map(str, sizes))} lines, in {trials:,} trials: "
        f"{right:,} right, {tally['wrong']:,} wrong, {failed:,} with no output"
    )


def _sizes(listed: str) -> list[int]:
    try:
        return [int(word) for word in listed.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"give sizes with commas between, as 7,11, not {listed!r}") from None
