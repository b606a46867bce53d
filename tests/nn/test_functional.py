"""Values and gradients on both routes, against broadcasting, SciPy and `dendril.algebra`."""

import itertools
from math import inf, nan

import numpy as np
import pytest
import torch
from scipy import ndimage

from dendril import algebra, nn
from dendril.errors import InputError
from tests.nn import support
from tests.nn.support import DTYPES, ROUTES, assert_like, forced, normal, tied, with_gradients

# Each compiled variant costs a second or two, so the dtypes take turns.
PRODUCTS = [("max_product", torch.float32), ("min_product", torch.float64)]
MORPHOLOGY = [("dilation2d", torch.float32), ("erosion2d", torch.float64)]
SHAPES = [(1, 1, 1), (5, 3, 2), (7, 16, 9), (70, 37, 67), (17, 131, 70)]  # rows, depth, columns
GEOMETRIES = [  # image, window, stride, padding
    ((1, 1), (1, 1), (1, 1), (0, 0)),
    ((9, 21), (5, 5), (1, 1), (2, 2)),
    ((11, 40), (2, 3), (1, 2), (1, 0)),
    ((13, 7), (3, 4), (3, 1), (0, 3)),
    ((8, 35), (2, 2), (2, 5), (0, 1)),
    ((2, 3), (5, 5), (2, 2), (2, 2)),
    ((90, 1), (4, 1), (1, 1), (3, 0)),
    ((4, 12), (4, 3), (1, 99), (0, 0)),
    ((47, 50), (3, 2), (1, 1), (1, 0)),  # more than one band
]


@pytest.fixture(params=ROUTES)
def route(request):
    with forced(request.param):
        yield request.param


def both(name):
    return getattr(nn, name), getattr(support, name)


@pytest.mark.parametrize(("name", "dtype"), PRODUCTS)
def test_products_give_the_gradient_to_the_first_winner(name, dtype, route):
    for rows, depth, columns in SHAPES:
        A, B = tied(rows, depth, dtype=dtype), tied(depth, columns, dtype=dtype)
        assert_like(*both(name), (A, B), exact=True)
        assert_like(*both(name), (A, B.mT.contiguous().mT), exact=True)


@pytest.mark.parametrize("temperature", [2, 0.1])
@pytest.mark.parametrize(("name", "dtype"), PRODUCTS)
def test_soft_products(name, dtype, temperature, route):
    for rows, depth, columns in SHAPES:
        tensors = normal(rows, depth, dtype=dtype), normal(depth, columns, dtype=dtype)
        assert_like(*both(name), tensors, temperature=temperature)


def test_a_cold_soft_product_of_large_numbers_is_the_hard_one(route):
    tensors = [1000 * normal(20, 20, dtype=torch.float32) for _ in range(2)]
    hard = with_gradients(nn.max_product, tensors)
    for cold in 1e-5, 1e-50:
        torch.testing.assert_close(with_gradients(nn.max_product, tensors, temperature=cold), hard)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 4, 5), (5,)),
        ((2, 3, 4, 5), (5, 6)),
        ((4, 5), (2, 3, 5, 6)),
        ((3, 4, 5), (1, 1, 5, 6)),
        ((2, 1, 4, 5), (3, 5, 6)),
        ((0, 5), (5, 3)),
        ((2, 5), (5, 0)),
        ((0, 2, 5), (0, 5, 3)),
    ],
)
def test_vectors_and_batches_follow_matmul(left, right, route):
    def oracle(A, B, temperature):
        matrices = A[None] if A.ndim == 1 else A, B[:, None] if B.ndim == 1 else B
        return support.max_product(*matrices, temperature).reshape((A @ B).shape)

    tensors = normal(*left, dtype=torch.float32), normal(*right, dtype=torch.float32)
    for temperature in 0, 0.5:
        assert_like(nn.max_product, oracle, tensors, temperature=temperature)


@pytest.mark.parametrize(("name", "dtype"), PRODUCTS)
def test_infinities_follow_the_algebra(name, dtype, route):
    values = torch.tensor([-inf, inf, 0, 1], dtype=dtype)
    A = torch.cartesian_prod(values, values).requires_grad_()
    expected = torch.tensor(getattr(algebra, name)(A.numpy(force=True), A.T.numpy(force=True)))
    assert torch.equal(getattr(nn, name)(A, A.T), expected)
    soft, gradient, _ = with_gradients(getattr(nn, name), (A, A.T), temperature=0.01)
    torch.testing.assert_close(soft, expected, rtol=0, atol=0.01)
    assert gradient.isfinite().all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("kind", "temperature"), [("city-block", 0), ("box", 0), ("box", 0.3)])
def test_distances(kind, temperature, dtype, route):
    for (rows, depth, columns), draw in itertools.product(SHAPES, [tied, normal]):
        tensors = [draw(size, depth, dtype=dtype) for size in (rows, columns, columns)]
        exact = draw is tied and not temperature
        assert_like(*both("distances"), tensors, kind, temperature=temperature, exact=exact)


@pytest.mark.parametrize("temperature", [0, 0.5])
@pytest.mark.parametrize(("name", "dtype"), MORPHOLOGY)
def test_morphology(name, dtype, temperature, route):
    for image, window, stride, padding in GEOMETRIES:
        tensors = tied(2, 3, *image, dtype=dtype), tied(3, *window, dtype=dtype)
        options = {"temperature": temperature, "exact": not temperature}
        assert_like(*both(name), tensors, stride, padding, **options)


@pytest.mark.parametrize("window", [(3, 5), (2, 4), (1, 2)])
def test_same_padding_agrees_with_scipy(window, route):
    x, weight = normal(9, 12).detach(), normal(*window).detach()
    for ours, theirs, outside in [
        (nn.dilation2d, ndimage.grey_dilation, -inf),
        (nn.erosion2d, ndimage.grey_erosion, inf),
    ]:
        expected = theirs(x.tolist(), structure=weight.tolist(), mode="constant", cval=outside)
        np.testing.assert_array_equal(ours(x, weight, padding="same").cpu(), expected)


def test_a_weight_of_minus_infinity_shuts_out_even_an_infinite_pixel(route):
    x, weight = torch.tensor([[1, inf, 2]]), torch.tensor([[0, -inf, 0]])
    assert nn.dilation2d(x, weight).tolist() == [[2]]
    assert nn.erosion2d(-x.double(), weight).tolist() == [[-2]]


CASES = {
    "product": ("max_product", [(18, 130), (130, 65)], ()),
    "city-block": ("distances", [(6, 140), (5, 140), (5, 140)], ("city-block",)),
    "box": ("distances", [(6, 140), (7, 140), (7, 140)], ("box",)),
    "dilation": ("dilation2d", [(2, 3, 9, 20), (3, 3, 2)], ((1, 2), (1, 1))),
}
every_case = pytest.mark.parametrize(("name", "shapes", "settings"), CASES.values(), ids=CASES)
hard_and_soft = pytest.mark.parametrize("temperature", [0, 0.5])


@every_case
@hard_and_soft
def test_nan_propagates_from_every_operand(name, shapes, settings, temperature, route):
    for spoilt in range(len(shapes)):
        tensors = [normal(*shape, dtype=torch.float32) for shape in shapes]
        tensors[spoilt].detach().view(-1)[[7, 9, -1]] = nan
        found, expected = (
            each(*tensors, *settings, temperature=temperature) for each in both(name)
        )
        assert 0 < expected.isnan().sum() < expected.numel()
        torch.testing.assert_close(found, expected, equal_nan=True, rtol=1e-5, atol=1e-5)
        if not temperature and "distances" not in name:
            assert_like(*both(name), tensors, *settings)


@every_case
@hard_and_soft
def test_layout_and_threads_change_no_bit(name, shapes, settings, temperature):
    tensors = [normal(*shape, dtype=torch.float32) for shape in shapes]
    expected = with_gradients(getattr(nn, name), tensors, *settings, temperature=temperature)
    layouts = [
        lambda x: x,
        lambda x: x.mT.contiguous().mT,
        lambda x: torch.stack([x, x], -1)[..., 0],
    ]
    for threads, layout in itertools.product([1, 3], layouts):
        with support.torch_threads(threads):
            moved = list(map(layout, tensors))
            found = with_gradients(getattr(nn, name), moved, *settings, temperature=temperature)
        assert all(map(torch.equal, found, expected))


@every_case
@hard_and_soft
def test_the_layout_of_the_incoming_gradient_changes_no_bit(name, shapes, settings, temperature):
    tensors = [normal(*shape[-2:], dtype=torch.float32) for shape in shapes]
    result = getattr(nn, name)(*tensors, *settings, temperature=temperature)
    upstream = torch.randn(result.mT.shape).mT
    found = torch.autograd.grad(result, tensors, upstream, retain_graph=True)
    assert all(map(torch.equal, found, torch.autograd.grad(result, tensors, upstream.contiguous())))


@every_case
@hard_and_soft
def test_each_gradient_is_right_when_asked_for_alone(name, shapes, settings, temperature, route):
    tensors = [normal(*shape, dtype=torch.float32).detach() for shape in shapes]
    for each in tensors:
        each.requires_grad_()
        results = (
            function(*tensors, *settings, temperature=temperature) for function in both(name)
        )
        found, expected = (torch.autograd.grad(result.sum(), each) for result in results)
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
        each.requires_grad_(False)


def test_dtypes_are_promoted_as_in_a_sum():
    A, B = tied(3, 4).detach(), tied(4, 5).detach()
    for left, right in [(torch.uint8, torch.float32), (torch.bfloat16,) * 2, DTYPES]:
        operands = A.abs().to(left), B.to(right)
        torch.testing.assert_close(nn.max_product(*operands), support.max_product(*operands))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_gradients_do_not_stall_in_half_precision(dtype, route):
    """Half precision cannot add 1 to 4096."""
    x, weight = torch.ones(8192, 1, dtype=dtype), torch.zeros(1, 1, dtype=dtype).requires_grad_()
    for result, sign in [
        (nn.max_product(x, weight), 1),
        (nn.max_product(x, weight, temperature=1), 1),
        (nn.distances(x, weight, x[:1]), -1),
        (nn.dilation2d(x, weight), 1),
    ]:
        assert result.dtype == dtype
        assert torch.autograd.grad(result.sum(), weight)[0].item() == sign * 8192


def ones(*shape):
    return torch.ones(shape)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.max_product(ones(2, 3), ones(4, 2)), "no common inner size"),
        (lambda: nn.max_product(ones(), ones(1)), "no common inner size"),
        (lambda: nn.min_product(ones(2, 0), ones(0, 2)), "inner size is 0"),
        (lambda: nn.max_product(ones(2, 1, 1), ones(3, 1, 1)), "batches .* differ"),
        (lambda: nn.max_product(ones(2).long(), ones(2).long()), "real floats, not torch.int64"),
        (lambda: nn.max_product(ones(2), ones(2).to("meta")), "share a device, not cpu and meta"),
        (lambda: nn.max_product(ones(2), ones(2), temperature=-1), "at least 0, not -1"),
        (lambda: nn.max_product(ones(2), ones(2), temperature=nan), "finite"),
        (lambda: nn.max_product(ones(2), ones(2), temperature=0 * ones()), "above 0, not 0"),
        (lambda: nn.max_product(ones(2), ones(2), temperature=normal()), "cannot be learned"),
        (lambda: nn.distances(ones(3), ones(2, 4), ones(2, 4)), r"\(…, 4\), not \(3,\)"),
        (lambda: nn.distances(ones(4), ones(2, 4), ones(4)), "both have shape"),
        (lambda: nn.distances(ones(4), ones(2, 4), ones(2, 4), "l2"), "one of 'city-block', 'box'"),
        (lambda: nn.dilation2d(ones(2, 5, 5), ones(3, 3, 3)), r"\(…, 3, rows, columns\)"),
        (lambda: nn.dilation2d(ones(5, 5), ones(1, 1, 3, 3)), "weight must be"),
        (lambda: nn.dilation2d(ones(5, 5), ones(3, 3).bool()), "for a footprint"),
        (lambda: nn.dilation2d(ones(2, 5), ones(3, 3)), "2 × 5 is too small"),
        (lambda: nn.erosion2d(ones(5, 5), ones(3, 3), 0), "stride must be .* at least 1"),
        (lambda: nn.erosion2d(ones(5, 5), ones(3, 3), 2, "same"), "needs a stride of 1"),
        (lambda: nn.erosion2d(ones(5, 5), ones(3, 3), 1, 3), "with no pixel"),
        (lambda: nn.erosion2d(ones(5, 5), ones(3, 3), 1, "full"), "one of 'same', 'valid'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_an_array_is_refused():
    with pytest.raises(TypeError, match="A and B must be tensors, not ndarray"):
        nn.max_product(np.ones(2), ones(2))
