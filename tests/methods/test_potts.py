import itertools

import numpy as np
import pytest

from texseg.numerics.potts import Lattice, neighbourhood


def energy(lattice, costs, price, labels):
    cut = labels[lattice.later] != labels[:, None]
    return costs[np.arange(len(labels)), labels].sum() + price * (lattice.lengths * cut).sum()


@pytest.mark.parametrize("shape", [(3, 3), (2, 2, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_labels_come_close_to_the_best_of_all_labellings(shape, seed):
    lattice = Lattice.over(np.ones(shape, bool), (1.0,) * len(shape))
    costs = np.random.default_rng(seed).random((np.prod(shape), 3))
    every = itertools.product(range(3), repeat=len(costs))
    best = min(energy(lattice, costs, 0.4, np.array(labels)) for labels in every)
    assert energy(lattice, costs, 0.4, lattice.beliefs(costs, 0.4, 30).argmin(axis=1)) <= 1.02 * best


@pytest.mark.parametrize("n_classes", [2, 8, 9, 20])
def test_the_kernel_agrees_with_plain_message_passing(n_classes):
    rng = np.random.default_rng(0)
    lattice = Lattice.over(rng.random((6, 7)) < 0.8, (1.0, 1.5))
    nodes, directions = lattice.later.shape
    costs, prices = rng.random((nodes, n_classes)), rng.random((nodes, directions))
    weights = np.append(lattice.lengths * prices, 0)
    messages, beliefs = np.zeros((len(weights), n_classes)), np.empty_like(costs)
    for sweep in range(5):
        for node in range(nodes)[:: -1 if sweep % 2 else 1]:
            beliefs[node] = costs[node] + messages[lattice.edges[node]].sum(axis=0)
            for edge in np.split(lattice.edges[node], 2)[sweep % 2]:
                offer = beliefs[node] / directions - messages[edge]
                messages[edge] = np.minimum(offer - offer.min(), weights[edge])
    np.testing.assert_allclose(lattice.beliefs(costs, prices, 5), beliefs, atol=1e-4)


@pytest.mark.parametrize("steps", [(1.0, 1.0), (1.0, 1.0, 1.0), (2.0, 1.0)])
def test_a_flat_boundary_costs_its_area_at_any_angle(steps):
    offsets, costs = neighbourhood(steps)
    normals = np.random.default_rng(1).normal(size=(200, len(steps)))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    np.testing.assert_allclose(np.abs(normals @ (offsets * steps).T) @ costs, 1, atol=0.2)


def test_outer_lengths_are_the_links_that_leave_the_lattice():
    ends = Lattice.over(np.ones((3, 3), bool), (1.0, 1.0)).outer_lengths.reshape(3, 3)
    assert ends[1, 1] == pytest.approx(0, abs=1e-6)
    assert ends[0, 1] == pytest.approx(1, abs=0.1)  # a unit of straight boundary
    assert ends[0, 0] > ends[0, 1]


@pytest.mark.parametrize("diagonals", [False, True])
def test_links_join_each_active_pixel_to_its_active_neighbours(diagonals):
    active, steps = np.random.default_rng(0).random((4, 5, 6)) < 0.7, (1.0, 1.0, 2.0)
    lattice, (offsets, costs) = Lattice.over(active, steps, diagonals), neighbourhood(steps, diagonals)
    numbers = {tuple(place): node for node, place in enumerate(np.argwhere(active))}
    assert len(offsets) == (9 if diagonals else 3)
    for (place, node), (way, offset) in itertools.product(numbers.items(), enumerate(offsets)):
        other = numbers.get(tuple(place + offset))
        assert lattice.later[node, way] == (node if other is None else other)
        assert lattice.lengths[node, way] == (0 if other is None else costs[way])
        assert other is None or lattice.edges[other, len(offsets) + way] == lattice.edges[node, way]
