"""BPE against the Rust tokenizers, as whole processes.

    python benchmarks/bpe.py TEXTS GPT2.json PYTHON_WITH_TOKENIZERS_1 [train] [encode] [lines]

TEXTS holds english.txt (59 MB) and multilingual.txt (20 MB). tokenizers 1.0 has no trainer and cannot be
installed beside 0.23, so it needs an interpreter of its own.
"""

import filecmp
import shlex
import sys
import tempfile
from pathlib import Path

from measure import IMPORT_BASELINE, NLPCLI, print_header, print_machine, print_row, race, run

PEERS = Path(__file__).with_name("bpe_peers.py")
BPE = [*NLPCLI, "bpe"]
REPEATS = 5


def repeated(text, size, folder):
    """Copies of the text, end to end, up to the line that passes `size` bytes."""
    path = folder / f"{size}-{text.name}"
    with path.open("wb") as copies:
        while copies.tell() < size:
            with text.open("rb") as original:
                while copies.tell() < size and (lines := original.readlines(1 << 20)):
                    copies.writelines(lines)
    return path


def show(name, runs):
    ours, *peers = runs.values()
    cells = [f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in runs.values()]
    print_row(name, *cells, f"{min(peer.seconds for peer in peers) / ours.seconds:.2f}x")


def tokens_under(tokenizer, text, folder):
    run([*BPE, "encode", tokenizer, text, "-o", folder / "count.npy"])
    return (folder / "count.npy").stat().st_size // 2


def train(texts, folder):
    print_header("Train 32,000 tokens", "nlpcli", "gigabpe", "Speed-up")
    english = texts["English, 59 MB"]
    for name in ("English, 59 MB", "English, 500 MB"):
        ours = [*BPE, "train", texts[name], "--vocab-size", 32000, "-o", folder / "ours.json"]
        run(ours)
        peer = [sys.executable, PEERS, "train_gigabpe", texts[name], 32000, folder / "peer.json"]
        show(name, race({"ours": ours, "gigabpe": peer}, REPEATS))
    ours, theirs = (tokens_under(folder / name, english, folder) for name in ("ours.json", "peer.json"))
    print(f"\nThe 59 MB come to {ours:,} tokens under our merges, and {theirs:,} under gigabpe's.")
    slow = run([sys.executable, PEERS, "train_tokenizers", english, 32000, folder / "peer.json"])
    print(f"tokenizers 0.23 trains on them in {slow.seconds:.1f} s and {slow.megabytes:.0f} MB.")


def encode(texts, folder, gpt2, other_python):
    print_header("Encode to .npy", "nlpcli", "gigatoken", "tokenizers 1.0", "Speed-up")
    for name, text in texts.items():
        outputs = [folder / f"{each}.npy" for each in range(3)]
        commands = {
            "ours": [*BPE, "encode", gpt2, text, "-o", outputs[0]],
            "gigatoken": [sys.executable, PEERS, "encode_gigatoken", gpt2, text, outputs[1]],
            "tokenizers": [other_python, PEERS, "encode_tokenizers", gpt2, text, outputs[2]],
        }
        run(commands["ours"])
        show(name, race(commands, REPEATS))
        if not all(filecmp.cmp(outputs[0], other, shallow=False) for other in outputs[1:]):
            print(f"The ids differ on {name}.")


def lines(texts, folder, gpt2):
    forms = ["to .npy", "to tokens", "to ids", "decode tokens", "decode ids"]
    print_header("Through pipes", *forms)
    bpe, tokenizer = shlex.join(BPE), shlex.quote(str(gpt2))
    for name, text in texts.items():
        commands = [[*BPE, "encode", gpt2, text, "-o", folder / "ids.npy"]]
        for flag in ("", "--ids"):
            run(f"{bpe} encode {tokenizer} '{text}' {flag} > '{folder}/lines{flag}'")
            commands.append(f"cat '{text}' | {bpe} encode {tokenizer} {flag} | cat > /dev/null")
        for flag in ("", "--ids"):
            run(f"{bpe} decode {tokenizer} '{folder}/lines{flag}' {flag} | cmp - '{text}'")
            commands.append(f"cat '{folder}/lines{flag}' | {bpe} decode {tokenizer} {flag} | cat > /dev/null")
        runs = race(dict(zip(forms, commands, strict=True)), 3)
        print_row(name, *(f"{each.seconds:.2f} s" for each in runs.values()))

    run([*BPE, "train", texts["English, 59 MB"], "--vocab-size", 32000, "-o", folder / "ours.tok"])
    (folder / "line").write_text("The quick brown fox jumps over the lazy dog, unsurprisingly.\n")
    commands = {
        "import numpy, click": IMPORT_BASELINE,
        "ours, 32,000 tokens": [*BPE, "encode", folder / "ours.tok", folder / "line"],
    }
    commands["GPT-2's tokenizer.json"] = [*BPE, "encode", gpt2, folder / "line"]
    print_header("One line", "Seconds")
    for name, result in race(commands, 15).items():
        print_row(name, f"{result.seconds:.3f}")


def main(text_folder, gpt2, other_python, *parts):
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        folder, english = Path(scratch), Path(text_folder, "english.txt")
        texts = {
            "English, 59 MB": english,
            "English, 500 MB": repeated(english, 500_000_000, folder),
            "Multilingual, 200 MB": repeated(Path(text_folder, "multilingual.txt"), 200_000_000, folder),
        }
        run(["sync"])
        if not parts or "train" in parts:
            train(texts, folder)
        if not parts or "encode" in parts:
            encode(texts, folder, gpt2, other_python)
        if not parts or "lines" in parts:
            lines(texts, folder, gpt2)


if __name__ == "__main__":
    main(*sys.argv[1:])
