"""`wiremul tokenize` against Hugging Face's tokenizers."""

import json
import random
import shutil
import unicodedata
from pathlib import Path

import gguf
import numpy as np
import pytest
from huggingface_hub import snapshot_download
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as pre
from transformers import AutoTokenizer

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SYMBOLS, SPACES = r" ?[^\s\p{L}\p{N}]+", r"\s*[\r\n]+|\s+(?!\S)|\s+"
PATTERNS = {
    "llama-bpe": rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}|{SYMBOLS}[\r\n]*|{SPACES}",
    "qwen2": rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}|{SYMBOLS}[\r\n]*|{SPACES}",
    "gpt-4o": rf"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}?|{LEAD}{UPPER}+{LOWER}*{CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}|{SYMBOLS}[\r\n/]*|{SPACES}",
}
FAMILIES = ["gpt-2", "smollm", *PATTERNS]
SPECIAL = ["<|begin_of_text|>", "<|endoftext|>", "<|im_end|>"]


def random_unicode():
    generator = random.Random(7)
    pieces = [
        *" \t\r\n\v\f\x00\x04\x1c\x85\xa0\u180e\u2028\u3000\u200d\ufeff'/.<=sStTdDſKǅʰ019²Ⅷ٣中é",
        *SPECIAL,
    ]
    pieces += ["'ll", "'RE", "  ", "<|im_", "<think>", "\u0301", "\u0323", "\u0338", "\u212b", "\u0958"]
    pieces += ["\u1100", "\u1161", "\u11a7", "\u11a8", "가", "\U00011935", "\U00011930"]
    ranges = [(0x20, 0x7F), (0x80, 0x3100), (0xE000, 0x20000), (0x20000, 0x110000)]
    return "".join(
        generator.choice(pieces)
        if generator.random() < 0.7
        else chr(generator.randrange(*generator.choice(ranges)))
        for _ in range(20_000)
    )


TEXTS = {
    "prose": "It's 1984; they'LL pay $1,234,567.89 for McDonald's naïve café—or won't they?\r\n“Don’t.”",
    "code": Path(__file__).read_text(),
    "emoji": "👩‍👩‍👧‍👦 🇯🇵🏳️‍🌈 👍🏽👍 ❤️!1️⃣",
    "cjk": "交换机做加法。スイッチが足し算をします。스위치가 더합니다 ＡＢＣ１２３",
    "whitespace": "".join(
        f"a{gap * n}" for gap in (" ", "\n", "\t", "\r\n", " \n", "\u3000") for n in range(20)
    ),
    "special": "<|endoftext|><|endoftext|> a <|im_end|>\n<think>\u0338 <|endoftext <|im_start|>",
    "random": random_unicode(),
}


def train(family):
    """A small tokenizer in the configuration of `family`."""
    tokenizer = Tokenizer(models.BPE(ignore_merges=family in ("llama-bpe", "gpt-4o")))
    # Merges learnt without splitting cross the ends of words, so that a wrong split changes the ids.
    tokenizer.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    corpus = [text[i : i + 12].replace(">", "") for text in TEXTS.values() for i in range(0, len(text), 7)]
    trainer = trainers.BpeTrainer(
        vocab_size=2000, initial_alphabet=pre.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(corpus, trainer)
    steps = [pre.ByteLevel(add_prefix_space=False, use_regex=family not in PATTERNS)]
    if family in PATTERNS:
        steps.insert(0, pre.Split(Regex(PATTERNS[family]), "isolated"))
    if family == "smollm":
        steps.insert(0, pre.Digits(individual_digits=True))
    tokenizer.pre_tokenizer = pre.Sequence(steps)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.add_tokens([AddedToken("<think>", normalized=False)])
    if family == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    if family == "llama-bpe":
        bos = (SPECIAL[0], tokenizer.token_to_id(SPECIAL[0]))
        template = processors.TemplateProcessing(single=f"{bos[0]} $A", special_tokens=[bos])
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), template])
    return tokenizer


def write_gguf(tokenizer, family, path):
    added = tokenizer.get_added_tokens_decoder()
    ids = range(tokenizer.get_vocab_size())
    kinds = {
        i: gguf.TokenType.CONTROL if t.special else gguf.TokenType.USER_DEFINED for i, t in added.items()
    }
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family)
    writer.add_token_list([tokenizer.id_to_token(i) for i in ids])
    writer.add_token_types([kinds.get(i, gguf.TokenType.NORMAL) for i in ids])
    writer.add_token_merges([" ".join(pair) for pair in json.loads(tokenizer.to_str())["model"]["merges"]])
    writer.add_bos_token_id(tokenizer.token_to_id(SPECIAL[0]) or 0)
    writer.add_tensor("unused", np.zeros(1, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def save(tokenizer, folder, **config):
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(
        json.dumps({"tokenizer_class": "PreTrainedTokenizerFast", **config})
    )
    return folder


@pytest.fixture
def tokenize(wiremul, tmp_path):
    def run(model, text):
        (tmp_path / "text").write_bytes(text.encode())
        return wiremul.json("tokenize", "--model", model, "--file", tmp_path / "text")["tokens"]

    return run


@pytest.fixture(scope="module")
def trained():
    return {family: train(family) for family in FAMILIES}


@pytest.mark.parametrize("family", FAMILIES)
def test_small_tokenizers_from_json_and_gguf(family, trained, tokenize, tmp_path):
    tokenizer = trained[family]
    for model in (save(tokenizer, tmp_path), write_gguf(tokenizer, family, tmp_path / "model.gguf")):
        for name, text in TEXTS.items():
            assert tokenize(model, text) == tokenizer.encode(text).ids, (model, name)


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("name", "family"),
    [("openai-community/gpt2", "gpt-2"), ("HuggingFaceTB/SmolLM2-135M-Instruct", "smollm")],
)
def test_published_tokenizers(name, family, tokenize, tmp_path):
    folder = snapshot_download(name, allow_patterns=["tokenizer*.json", "config.json"])
    reference = AutoTokenizer.from_pretrained(folder)
    text = "".join(TEXTS.values())
    for model in (folder, write_gguf(reference.backend_tokenizer, family, tmp_path / "model.gguf")):
        assert tokenize(model, text) == reference(text).input_ids, model


@pytest.mark.parametrize("family", ["smollm", "qwen2", "gpt-4o"])
def test_characters_on_which_unicode_versions_differ(family, trained, tokenize, tmp_path):
    """The vocabulary joins each probe to any byte beside it, so the ids show every split."""
    alphabet = sorted(pre.ByteLevel.alphabet())
    pairs = [(probe, byte) for probe in "aA1!" for byte in alphabet]
    merges = list(dict.fromkeys(pairs + [pair[::-1] for pair in pairs]))
    tokens = alphabet + ["".join(pair) for pair in merges]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    tokenizer.pre_tokenizer = trained[family].pre_tokenizer
    if family == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    # Python 3.11 has Unicode 14, like PCRE2 10.42, so later characters are among its unassigned ones.
    codes = [*range(0xD800), *range(0x10000, 0x12000), *range(0x16000, 0x17000), *range(0x1E000, 0x1E600)]
    codes += range(0x12000, 0x33000, 37)
    characters = [
        c for c in map(chr, codes) if unicodedata.category(c) in ("Cn", "Cf", "Mn", "Mc", "Zs", "Cc")
    ]
    probe = "e\u0345{0}\u0334\n" if family == "qwen2" else "a{0}\n1{0}\n!{0}\n{0}A\n"
    text = "".join(probe.format(c) for c in characters)
    assert tokenize(save(tokenizer, tmp_path), text) == tokenizer.encode(text).ids


@pytest.mark.parametrize("family", ["qwen2", "gpt-4o"])
def test_megabytes_of_one_character(family, trained, tokenize, tmp_path):
    """Quadratic time would take hours here."""
    tokenizer = trained[family]
    text = "".join(unit * (2**20 // len(unit.encode())) for unit in (" ", "A", " \n", "\u0301\u0323"))
    decoded = tokenizer.decode(tokenize(save(tokenizer, tmp_path), text))
    assert (
        decoded.encode()
        == (tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text).encode()
    )


@pytest.mark.parametrize(
    "config",
    [
        {"pad_token": "they", "additional_special_tokens": ["café"]},
        {"added_tokens_decoder": {"2004": {"content": "e\u0301", "normalized": True, "special": False}}},
        {"add_bos_token": True, "bos_token": SPECIAL[0]},
        {"tokenizer_class": "LlamaTokenizerFast", "bos_token": SPECIAL[0], "legacy": True},
    ],
)
def test_tokenizer_config_amends_tokenizer_json(config, trained, tokenize, tmp_path):
    folder = save(trained["qwen2"], tmp_path, **config)
    assert tokenize(folder, TEXTS["prose"]) == AutoTokenizer.from_pretrained(folder)(TEXTS["prose"]).input_ids


def test_vocabulary_and_merges_without_tokenizer_json(trained, tokenize, tmp_path):
    clean, windows = tmp_path / "clean", tmp_path / "windows"
    clean.mkdir()
    trained["gpt-2"].model.save(str(clean))
    (clean / "config.json").write_text('{"model_type": "gpt2"}')
    (clean / "added_tokens.json").write_text('{"<think>": 2000}')
    shutil.copytree(clean, windows)
    (windows / "merges.txt").write_text((clean / "merges.txt").read_text(), "utf-8-sig", newline="\r\n")
    text = TEXTS["special"] + TEXTS["code"]
    assert (
        tokenize(clean, text)
        == tokenize(windows, text)
        == AutoTokenizer.from_pretrained(clean)(text).input_ids
    )
