"""Each peer's fastest way to do the job, as a process of its own: bpe_peers.py JOB ARGUMENT..."""

import sys


def train_gigabpe(text, size, output):
    import gigabpe

    gigabpe.train_tokenizer([text], int(size), output, pretokenizer="bytelevel")


def train_tokenizers(text, size, output):
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train(
        [text], trainers.BpeTrainer(vocab_size=int(size), initial_alphabet=alphabet, show_progress=False)
    )
    tokenizer.save(output)


def encode_gigatoken(tokenizer, text, output):
    import gigatoken
    import numpy as np

    documents = gigatoken.Tokenizer(tokenizer).encode_files(gigatoken.TextFileSource([text]))
    np.save(output, np.asarray(documents.layout.content.data).astype(np.uint16))


def encode_tokenizers(tokenizer, text, output):
    """Version 1.0, on pieces of 64 kB that end before a space, so that the ids are those of the whole."""
    import numpy as np
    from tokenizers import Tokenizer

    compiled = Tokenizer.from_file(tokenizer).compile()
    with open(text, encoding="utf-8", newline="") as file:  # noqa: PTH123 (pathlib would slow its start)
        whole = file.read()
    pieces, start = [], 0
    while start < len(whole):
        end = whole.find(" ", start + 65536) % (len(whole) + 1)
        pieces.append(whole[start:end])
        start = end
    encodings = compiled.encode_batch(pieces, add_special_tokens=False)
    np.save(
        output,
        np.concatenate(
            [np.from_dlpack(each.ids_dlpack) for each in encodings], dtype=np.uint16, casting="unsafe"
        ),
    )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
