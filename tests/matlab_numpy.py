"""MATLAB's layers read from its documentation, in its own H×W×C×N layout. It uses no torch."""

import math

import numpy as np


def fully_connected(x, weights, bias):
    return weights @ x + bias[:, None]


def feature2image(x, size):
    return x.reshape((*size, -1), order="F")


def embed(labels, weights):
    return weights[:, labels - 1]


def conv(x, weights, bias, stride=1, same=False):
    """Weights are H×W×in×out."""
    k = len(weights)
    if same:
        total = [max((math.ceil(n / stride) - 1) * stride + k - n, 0) for n in x.shape[:2]]
        x = np.pad(x, [(t // 2, math.ceil(t / 2)) for t in total] + [(0, 0), (0, 0)])
    rows, columns = ((n - k) // stride + 1 for n in x.shape[:2])
    y = np.zeros((rows, columns, weights.shape[3], x.shape[3]))
    for i, j in np.ndindex(rows, columns):
        window = x[i * stride : i * stride + k, j * stride : j * stride + k]
        y[i, j] = np.tensordot(weights, window, axes=([0, 1, 2], [0, 1, 2]))
    return y + bias[:, None]


def transposed_conv(x, weights, bias, stride=1, same=False):
    """Weights are H×W×out×in."""
    k = len(weights)
    rows, columns = ((n - 1) * stride + k for n in x.shape[:2])
    y = np.zeros((rows, columns, weights.shape[2], x.shape[3]))
    for i, j in np.ndindex(x.shape[:2]):
        y[i * stride : i * stride + k, j * stride : j * stride + k] += weights @ x[i, j]
    if same:
        before, after = (k - stride) // 2, math.ceil((k - stride) / 2)
        y = y[before : rows - after, before : columns - after]
    return y + bias[:, None]


def batch_norm(x, scale, offset):
    mean, variance = x.mean((0, 1, 3), keepdims=True), x.var((0, 1, 3), keepdims=True)
    return (x - mean) / np.sqrt(variance + 1e-5) * scale[:, None] + offset[:, None]


def label_plane(learnables, labels, side):
    vectors = embed(labels, *next(learnables))
    return feature2image(fully_connected(vectors, *next(learnables)), (side, side, 1))


def generator(learnables, z, labels=None):
    x = fully_connected(z, *next(learnables))
    x = feature2image(x, (4, 4, len(x) // 16))
    if labels is not None:
        x = np.concatenate([x, label_plane(learnables, labels, 4)], axis=2)
    x = transposed_conv(x, *next(learnables))
    for _ in range(3):
        x = np.maximum(batch_norm(x, *next(learnables)), 0)
        x = transposed_conv(x, *next(learnables), stride=2, same=True)
    return np.tanh(x)


def discriminator(learnables, x, labels=None):
    """Without its dropout."""
    if labels is not None:
        x = np.concatenate([x, label_plane(learnables, labels, 64)], axis=2)
    for layer in range(4):
        x = conv(x, *next(learnables), stride=2, same=True)
        if layer:
            x = batch_norm(x, *next(learnables))
        x = np.where(x > 0, x, 0.2 * x)
    return conv(x, *next(learnables)).ravel()
