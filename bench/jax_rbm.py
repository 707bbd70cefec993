"""A binary RBM by hand in JAX, with each whole loop compiled. It chooses its own threads."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

import common

INITIAL_DEVIATION = 0.01

Parameters = tuple[Array, Array, Array]  # weights of hidden x visible, and each side's biases


def draw(key: Array, means: Array) -> Array:
    return jax.random.bernoulli(key, means).astype(means.dtype)


def gibbs(parameters: Parameters, start: Array, sweeps: int) -> Array:
    weights, visible_bias, hidden_bias = parameters

    def sweep(visible: Array, keys: Array) -> tuple[Array, None]:
        hidden = draw(keys[0], jax.nn.sigmoid(visible @ weights.T + hidden_bias))
        return draw(keys[1], jax.nn.sigmoid(hidden @ weights + visible_bias)), None

    return jax.lax.scan(sweep, start, jax.random.split(jax.random.key(0), (sweeps, 2)))[0]


def train(parameters: Parameters, batches: Array, rate: float) -> object:
    """An epoch of PCD-1 with SGD. The batch is stacked on the chains, so they share products."""
    count, batch, _ = batches.shape
    steps = jnp.repeat(jnp.array([rate / batch, -rate / batch]), batch)

    def update(
        state: tuple[Parameters, Array], given: tuple[Array, Array]
    ) -> tuple[tuple[Parameters, Array], None]:
        (weights, visible_bias, hidden_bias), hidden = state
        rows, keys = given
        chains = draw(keys[0], jax.nn.sigmoid(hidden @ weights + visible_bias))
        visible = jnp.concatenate([rows, chains])
        means = jax.nn.sigmoid(visible @ weights.T + hidden_bias)
        weights += (means * steps[:, None]).T @ visible
        stepped = weights, visible_bias + steps @ visible, hidden_bias + steps @ means
        return (stepped, draw(keys[1], means[batch:])), None

    start = parameters, jnp.zeros((batch, len(parameters[2])))
    keys = jax.random.split(jax.random.key(0), (count, 2))
    return jax.lax.scan(update, start, (batches, keys))[0][0]


def compiled(function: Callable[..., object], *arguments: object) -> Callable[[], object]:
    work = jax.jit(function).lower(*arguments).compile()
    return lambda: jax.block_until_ready(work(*arguments))


def sampler(arrays: list[common.Array], start: common.Array, sweeps: int) -> Callable[[], object]:
    return compiled(
        partial(gibbs, sweeps=sweeps), tuple(map(jnp.asarray, arrays)), jnp.asarray(start)
    )


def trainer(rows: common.Array, hidden: int, batch: int, rate: float) -> Callable[[], object]:
    columns = rows.shape[1]
    weights = INITIAL_DEVIATION * jax.random.normal(jax.random.key(0), (hidden, columns))
    batches = jnp.asarray(rows, jnp.float32).reshape(-1, batch, columns)
    return compiled(train, (weights, jnp.zeros(columns), jnp.zeros(hidden)), batches, rate)
