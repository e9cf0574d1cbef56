"""Recurrent networks: each cell's equations in a file of its own, and one layer that unrolls any of them."""

from nlpcli.core.errors import NlpcliError
from nlpcli.nn.recurrent.cell import Cell
from nlpcli.nn.recurrent.gru import GRU
from nlpcli.nn.recurrent.layer import Recurrent
from nlpcli.nn.recurrent.lstm import LSTM
from nlpcli.nn.recurrent.rnn import SIGMOID_RNN, TANH_RNN
from nlpcli.nn.recurrent.stack import RecurrentStack

CELLS = {cell.name: cell for cell in (LSTM, GRU, TANH_RNN, SIGMOID_RNN)}

__all__ = ["CELLS", "Recurrent", "RecurrentStack", "find_cell"]


def find_cell(model: str, activation: str = "tanh") -> Cell:
    if model not in ("lstm", "gru", "rnn"):
        raise NlpcliError(f"--model {model} does not suit this task; choose from lstm, gru, rnn")
    if activation == "tanh":
        return CELLS[model]
    if (model, activation) != ("rnn", "sigmoid"):
        raise NlpcliError(f"--activation {activation} needs --model rnn, which takes tanh or sigmoid")
    return SIGMOID_RNN
