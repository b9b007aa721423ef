"""Writes samples/speech: wav2vec2's logits for a sentence that eSpeak NG speaks."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import scipy.io.wavfile
import scipy.signal
import torch
import transformers
from numpy.typing import NDArray

import winnow

FOLDER = Path(__file__).parent / "samples" / "speech"
MODEL = "facebook/wav2vec2-base-960h"
SENTENCE = "The children cross the river in the morning."
SAMPLING_RATE = 16_000


def speak(sentence: str) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "speech.wav"
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, sentence], check=True)
        rate, sound = scipy.io.wavfile.read(path)
    return np.asarray(scipy.signal.resample_poly(sound / 32768, SAMPLING_RATE, rate), np.float32)


def main() -> None:
    processor = transformers.AutoProcessor.from_pretrained(MODEL)
    model = transformers.AutoModelForCTC.from_pretrained(MODEL).eval()
    sound = processor(speak(SENTENCE), sampling_rate=SAMPLING_RATE, return_tensors="pt")
    with torch.no_grad():
        logits = model(sound.input_values).logits
    tokenizer = processor.tokenizer
    assert tokenizer.pad_token_id == 0, "graph.json has another blank"
    letters = tokenizer.convert_ids_to_tokens(list(range(logits.shape[-1])))

    found = winnow.ctc_greedy(logits.numpy())
    spelled = "".join(letters[token] for token in found.tokens[0, : found.counts[0]])
    transcript = spelled.replace(tokenizer.word_delimiter_token, " ").strip()
    assert transcript == processor.batch_decode(logits.argmax(-1))[0], "transformers differs"
    print(f"CtcGreedy and transformers both read {transcript!r}")

    np.save(FOLDER / "logits.npy", logits.numpy())
    (FOLDER / "letters.txt").write_text("\n".join(letters) + "\n", encoding="utf-8")
    (FOLDER / "sentence.txt").write_text(SENTENCE + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
