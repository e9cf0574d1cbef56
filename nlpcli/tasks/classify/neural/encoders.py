"""Three ways to turn a text's embeddings, (T, B, E), into one vector, (B, outputs)."""

from collections.abc import Iterator

import numpy as np

from nlpcli.core.arrays import Floats, Ints
from nlpcli.nn.convolution import Convolution
from nlpcli.nn.feed_forward import FeedForward, in_reverse, relu
from nlpcli.nn.layer import Backward, Layer, Parameter, Pass, Start
from nlpcli.nn.pooling import max_pool, mean_pool
from nlpcli.nn.recurrent import RecurrentStack
from nlpcli.nn.recurrent.cell import HIDDEN
from nlpcli.nn.transformer import TransformerStack

FILTER_SIZES = (2, 3, 4)


class Averaging(Layer):
    """The mean embedding through a feed-forward net. `Alice treats Bob` is the same as `Bob treats Alice`."""

    def __init__(self, inputs: int, hidden: int, layers: int, start: Start) -> None:
        self.net = FeedForward(inputs, hidden, layers, start)
        self.outputs = hidden

    def forward(self, X: Floats, run: Pass, lengths: Ints) -> tuple[Floats, Backward]:
        mean, pool_backward = mean_pool(X, run, lengths)
        Y, net_backward = self.net.forward(mean, run)
        return Y, in_reverse([pool_backward, net_backward])


class Convolving(Layer):
    """Each filter looks for one kind of phrase, and reports its best match anywhere in the text."""

    def __init__(self, inputs: int, filters: int, start: Start) -> None:
        self.convolutions = [Convolution(inputs, filters, size, start) for size in FILTER_SIZES]
        self.outputs = filters * len(FILTER_SIZES)

    def forward(self, X: Floats, run: Pass, lengths: Ints) -> tuple[Floats, Backward]:
        maxima, backwards = [], []
        for convolution in self.convolutions:
            matches, convolution_backward = convolution.forward(X, run, lengths, pooled=True)
            best, pool_backward = max_pool(matches, run, lengths)
            maxima.append(best)
            backwards.append(in_reverse([convolution_backward, pool_backward]))
        Y, relu_backward = relu(np.concatenate(maxima, axis=1))  # the same as before pooling, and less work

        def backward(dY: Floats) -> Floats:
            shares = np.split(relu_backward(dY), len(backwards), axis=1)
            return np.asarray(sum(each(share) for each, share in zip(backwards, shares, strict=True)))

        return Y, backward


class Pooling(Layer):
    """A stack gives a state for each token. The text's vector is all of them pooled, or an RNN's last."""

    def __init__(self, stack: RecurrentStack | TransformerStack, pooling: str) -> None:
        self.stack, self.pooling, self.outputs = stack, pooling, stack.outputs

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        return self.stack.named_parameters()

    def forward(self, X: Floats, run: Pass, lengths: Ints) -> tuple[Floats, Backward]:
        (H, final), stack_backward = self.stack.forward(X, run, lengths=lengths)
        if self.pooling != "last":
            Y, pool_backward = (max_pool if self.pooling == "max" else mean_pool)(H, run, lengths)
            return Y, lambda dY: stack_backward(pool_backward(dY)).sequence
        assert isinstance(self.stack, RecurrentStack)
        directions = self.stack.directions

        def backward(dY: Floats) -> Floats:
            d_final = np.zeros_like(final)
            d_final[-directions:, HIDDEN] = np.split(dY, directions, axis=1)
            return stack_backward(None, d_final).sequence

        return np.concatenate(final[-directions:, HIDDEN], axis=1), backward
