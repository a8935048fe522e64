"""Paths, keys, options and prompts as people type them do what was meant, or stop with the cause."""

import json

import pytest
from studies import POCKET, ROOT, azulejo
from transformers import CLIPTokenizer

from azulejo.diffusion.prompts import cut_prompts, refuse_foreign_syntax
from azulejo.errors import InputError
from azulejo.files.paths import as_typed
from azulejo.study.command_line import refuse_repetitions

LONG = "a hand painted glazed ceramic wall tile from an old church, " * 6


@pytest.mark.parametrize("typed", ["~/tiles", "$HOME/tiles", "${HOME}/tiles"])
def test_the_results_go_where_a_tilde_or_a_variable_says(least, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(least.path / "home"))
    (least.path / "home").mkdir()
    least.results.rename(least.path / "home/tiles")
    least.configure(results=typed)
    assert least.planned() == {"provenance/study"}


def test_a_variable_that_is_not_set_is_named_and_a_real_dollar_stays(least, tmp_path):
    least.configure(results="$NO_SUCH_SCRATCH/tiles")
    assert "$NO_SUCH_SCRATCH stands for nothing here" in least.refusal()
    (real := tmp_path / "$5 tiles $x").mkdir()
    assert as_typed(str(real)) == real


def test_a_command_expands_what_the_shell_left(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    azulejo("wall", ROOT / "data/photos/floral-09.jpg", "--laying=repeat", "--rows=1", "--out=~/wall.png", cwd=tmp_path)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["wall.png"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--configfile a.yaml -n --configfile b.yaml", "--configfile stands 2 times"),
        ("--configfiles=a.yaml --configf b.yaml", "--configfile stands 2 times"),
        ("--config samples=2 -C results=x", "--config stands 2 times"),
        ("--config samples=2 samples=3", "sets samples 2 times"),
        ("--config pool={samples:_2,_samples:_3}", "the key 'samples' stands twice"),
    ],
)
def test_an_option_that_would_be_dropped_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        refuse_repetitions([argument.replace("_", " ") for argument in arguments.split()], [])


def test_two_mappings_under_one_key_are_merged_and_a_key_twice_in_a_file_is_named(least):
    output = least.snakemake("-n", "--config", "pool={samples: 1}", "pool={designs: 3}")
    assert "pool.designs changed from 16 to 3; pool.samples changed from 2 to 1" in output
    with (least.path / "study.yaml").open("a") as file:
        file.write("samples: 5\n")
    lines = (least.path / "study.yaml").read_text().splitlines()
    assert f"'samples' stands twice, in lines {lines.index('samples: 3') + 1} and {len(lines)}" in least.refusal()


@pytest.mark.parametrize(
    "prompt",
    [
        *("scrolls <lora:tiles:0.8>", "(blue:1.4) scrolls", "((blue)) scrolls", "[blue|green] tile", "[a:b:0.5]"),
        *(
            "{blue|green} tile",
            "blue BREAK white",
            "__colour__ tile",
            "embedding:tiles",
            "tile --ar 1:1",
            "blue::2 tile",
        ),
        *("blue++ tile", "(blue tile)1.2", "{caption tile"),
    ],
)
def test_another_tool_s_syntax_is_refused(prompt):
    with pytest.raises(InputError, match="another tool's syntax"):
        refuse_foreign_syntax({"": prompt})


@pytest.mark.parametrize(
    "prompt", ["<my-tile>, blue (c. 1750)", "São Bento: azul e branco [detail]", "4-fold, 1:1 - blue"]
)
def test_ordinary_punctuation_is_no_syntax(prompt):
    with pytest.raises(InputError, match="^second"):
        refuse_foreign_syntax({"first": prompt, "second": "(blue:2)"})


def test_the_command_and_the_config_stop_at_a_prompt_that_would_not_be_read_as_meant(least, tmp_path):
    assert "--lora-scale" in azulejo("generate", "blue <lora:a:1>", "--out", tmp_path / "a", check=False).stderr
    assert (
        "too long: the text encoder reads 46" in azulejo("generate", LONG, "--out", tmp_path / "a", check=False).stderr
    )
    assert not (tmp_path / "a").exists()
    least.configure(img2img={"prompts": ["{caption}, (blue:1.4)"]})
    assert "img2img.prompts.0: '(blue:1.4)' is a weight" in least.refusal()


def test_a_dry_run_says_where_a_caption_or_a_prompt_is_cut(least):
    least.edit("floral-09", caption=LONG)
    least.edit("scroll-02", caption=LONG + "in blue")
    output = least.snakemake("-n")
    assert "The caption of 'floral-09' is cut: the text encoder reads 46" in output
    assert "The img2img prompt for 'scroll-02' is cut" in output


@pytest.mark.parametrize("files", ["tokenizer.json", "vocab.json and merges.txt"])
def test_the_cut_is_where_the_real_tokenizer_cuts(tmp_path, files):
    model, real = POCKET, CLIPTokenizer.from_pretrained(POCKET / "tokenizer")
    if "merges" in files:
        (folder := tmp_path / "tokenizer").mkdir()
        real.backend_tokenizer.model.save(str(folder))
        model = (folder / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 48})) and tmp_path
    words = "Azulejo de padrão, século XVIII, com folhas de acanto e uma roseta ao centro em azul e branco".split()
    prompts = [" ".join(words[:count]) for count in range(1, len(words))]
    too_long = {prompt for prompt in prompts if len(real(prompt).input_ids) > 48}
    assert set(cut_prompts(prompts, model)) == too_long and 0 < len(too_long) < len(prompts)
