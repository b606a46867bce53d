"""Networks of the two shapes that the paper names."""

from collections.abc import Hashable, Iterable

from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import HadamardArray, as_array
from dendril.hadamard.designs import Design
from dendril.hadamard.links import Link, link_table
from dendril.hadamard.networks import Network
from dendril.hadamard.outputs import Decoding


def hierarchy(
    array: HadamardArray | Design | int, levels: int = 2, decoding: Decoding = "threshold"
) -> Network:
    """A tree in which v arrays feed each one above, a line each.

    An array is named by its path from the top: `()`, then `(0,)` to `(v − 1,)`, and so on.
    """
    each, names = as_array(array), list[tuple[int, ...]]([()])
    v = each.design.v
    checked.whole_number(v ** checked.whole_number(levels, "levels", 1, 10) // v, "leaves", 1, 2500)
    for level in range(levels - 1):
        names += [(*name, line) for name in names if len(name) == level for line in range(v)]
    network = Network(dict.fromkeys(names, each), decoding)
    for name in names[1:]:
        network.switches[name, name[:-1]] = Link(
            link_table(each, each, None, name[-1]), None, name[-1]
        )
    return network


def cartesian_product(
    designs: Iterable[HadamardArray | Design | int],
    routes: Iterable[tuple[Hashable, Hashable]],
    design_edges: Iterable[tuple[int, int]] = (),
    decoding: Decoding = "threshold",
) -> Network:
    """The product of a graph of designs and a graph of places: an array (place, v) for each pair.

    `routes` join places, and so give a switch for every design. `design_edges` join sizes, and so
    give a switch in every place.
    """
    arrays = list(map(as_array, designs))
    sizes, routes = [array.design.v for array in arrays], list(routes)
    if len(set(sizes)) < len(sizes):
        raise InputError(f"the designs are named by their sizes, which must differ: {sizes}")
    places = dict.fromkeys(place for route in routes for place in route)
    network = Network({(p, a.design.v): a for p in places for a in arrays}, decoding)
    edges = [((source, v), (target, v)) for source, target in routes for v in sizes]
    edges += [((place, a), (place, b)) for a, b in design_edges for place in places]
    for edge in edges:
        if not network.arrays.keys() >= set(edge):
            raise InputError(f"design_edges must join sizes among {sizes}")
        source, target = (network.arrays[name] for name in edge)
        network.switches[edge] = Link(link_table(source, target, None, None))
    network.order()  # refuses a cycle
    return network
