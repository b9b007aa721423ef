"""Writes samples/text: distilgpt2's logits for the first tokens that it adds to a prompt."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

import winnow

FOLDER = Path(__file__).parent / "samples" / "text"
MODEL = "distilbert/distilgpt2"
PROMPT = "The Statue of Liberty, which stands in New"
COMPARED_STEPS = 40
# A step takes 100 KB.
SAVED_STEPS = 3
# The top_k of graph.json. No other token can be drawn, so no other needs its text.
TOP_K = 40


def greedy_tokens(logits: NDArray[Any]) -> list[int]:
    uniform = np.zeros(len(logits), np.float32)
    return [int(token) for token in winnow.sample(logits, uniform, temperature=0).tokens]


def generate(model: Any, prompt: list[int]) -> tuple[list[int], NDArray[np.float32]]:
    """The tokens that Sample picks, each fed back to the model, and the logits of each step."""
    tokens: list[int] = []
    steps = []
    for _ in range(COMPARED_STEPS):
        steps.append(model(torch.tensor([prompt + tokens]), logits_to_keep=1).logits[0].numpy())
        tokens += greedy_tokens(steps[-1])
    return tokens, np.concatenate(steps)


def main() -> None:
    torch.set_grad_enabled(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()
    prompt = tokenizer(PROMPT, return_tensors="pt")
    tokens, logits = generate(model, prompt.input_ids[0].tolist())
    theirs = model.generate(**prompt, do_sample=False, max_new_tokens=COMPARED_STEPS)
    assert tokens == theirs[0, prompt.input_ids.shape[1] :].tolist(), "transformers differs"
    print(f"Sample and transformers both write {PROMPT + tokenizer.decode(tokens)!r}")

    # The shift changes no probability, and puts the likely tokens where float16 is finest.
    saved = (logits - logits.max(1, keepdims=True))[:SAVED_STEPS].astype(np.float16)
    assert greedy_tokens(saved) == tokens[:SAVED_STEPS], "float16 changes the text"
    likely = np.unique(winnow.topk(saved, TOP_K).indices)
    texts = (tokenizer.decode([token]).encode("unicode_escape").decode() for token in likely)
    lines = (f"{token}\t{text}\n" for token, text in zip(likely, texts, strict=True))
    np.save(FOLDER / "logits.npy", saved)
    (FOLDER / "tokens.tsv").write_text("".join(lines), encoding="utf-8")
    (FOLDER / "prompt.txt").write_text(PROMPT + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
