"""A network of DINOv2's architecture, with few and random weights, and a slow reference for running it."""

import numpy as np
from scipy import special

WIDTH, LAYERS, TABLE_SIDE = 64, 2, 5


def tensors(seed=0, width=WIDTH, attention=1 / 256):
    """Saved models record their hash, so these must never change. ``RandomState`` promises that."""
    random = np.random.RandomState(seed)

    def normal(spread, *shape):
        return (np.rint(random.normal(0, 64, shape)) * spread / 64).astype(np.float32)

    def linear(name, rows, columns):
        return {f"{name}.weight": normal(1 / 8, rows, columns), f"{name}.bias": normal(1 / 8, rows)}

    def norm(name):
        return {f"{name}.weight": 1 + normal(1 / 8, width), f"{name}.bias": normal(1 / 8, width)}

    # A trained network's tokens hardly change as a texture shifts, so these mostly follow a patch's mean.
    filters = normal(1 / 256, width, 3, 1, 1) + normal(1 / 512, width, 3, 14, 14)
    found = {
        "embeddings.cls_token": normal(1, 1, 1, width),
        "embeddings.position_embeddings": normal(1 / 16, 1, 1 + TABLE_SIDE**2, width),
        "embeddings.patch_embeddings.projection.weight": filters,
        "embeddings.patch_embeddings.projection.bias": normal(2, width),
    } | norm("layernorm")
    for index in range(LAYERS):
        layer = f"encoder.layer.{index}"
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            found |= linear(f"{layer}.attention.{part}", width, width)
        found |= linear(f"{layer}.mlp.fc1", 2 * width, width) | linear(f"{layer}.mlp.fc2", width, 2 * width)
        for half in (1, 2):
            found |= norm(f"{layer}.norm{half}")
        # With little attention a texture looks alike in any company, as the tests of a study expect.
        found[f"{layer}.layer_scale1.lambda1"] = normal(attention, width)
        found[f"{layer}.layer_scale2.lambda1"] = normal(1 / 2, width)
    return found


def write(folder, **choices):
    from safetensors.numpy import save_file

    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors(**choices), folder / "model.safetensors")
    return folder


def reference_tokens(weights, picture):
    """For a picture with as many patches as the table of positions has."""

    def linear(name, values):
        return (
            values @ weights[f"{name}.weight"].reshape(len(weights[f"{name}.bias"]), -1).T
            + weights[f"{name}.bias"]
        )

    def norm(name, values):
        centred = values - values.mean(axis=1, keepdims=True)
        standard = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-6)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    planes = np.moveaxis((picture / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225), -1, 0)
    corners = range(0, 14 * TABLE_SIDE, 14)
    patches = np.array([planes[:, y : y + 14, x : x + 14].ravel() for y in corners for x in corners])
    tokens = np.vstack(
        [weights["embeddings.cls_token"][0], linear("embeddings.patch_embeddings.projection", patches)]
    )
    tokens += weights["embeddings.position_embeddings"][0]
    for index in range(LAYERS):
        layer = f"encoder.layer.{index}"
        normal = norm(f"{layer}.norm1", tokens)
        parts = [linear(f"{layer}.attention.attention.{part}", normal) for part in ("query", "key", "value")]
        heads = zip(*(np.split(part, part.shape[1] // 64, axis=1) for part in parts), strict=True)
        mixed = np.hstack([special.softmax(query @ key.T / 8, axis=1) @ value for query, key, value in heads])
        tokens += linear(f"{layer}.attention.output.dense", mixed) * weights[f"{layer}.layer_scale1.lambda1"]
        hidden = linear(f"{layer}.mlp.fc1", norm(f"{layer}.norm2", tokens))
        tokens += (
            linear(f"{layer}.mlp.fc2", hidden * special.ndtr(hidden))
            * weights[f"{layer}.layer_scale2.lambda1"]
        )
    return norm("layernorm", tokens)[1:].reshape(TABLE_SIDE, TABLE_SIDE, -1)
