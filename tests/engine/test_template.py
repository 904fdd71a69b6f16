import json
from dataclasses import replace

import pytest
import torch
from transformers import AutoConfig, AutoModelForImageTextToText

import kpgen
from kpgen.engine.checkpoint import Checkpoint, load
from kpgen.engine.hub import pinned
from kpgen.engine.template import Replies
from kpgen.generation.backend import Decoding
from kpgen.generation.prompts import SYSTEM, opening

CHAT = replace(opening("baseline", "science", [], '["'), title="Bees", abstract="Hives")


def turns(end="<|im_end|>", each="", skip="", reply=""):
    return (
        f"{{% for m in messages if m.role != '{skip}' %}}{each}{{{{ m.role }}}}: {{{{ m.content }}}}{end}\n"
        f"{{% endfor %}}{{% if add_generation_prompt %}}assistant: {reply}{{% endif %}}"
    )


@pytest.mark.parametrize(("architecture", "end"), [("llama", "<|eot_id|>"), ("phi3", "<|end|>")])
def test_a_turn_ends_on_its_own_marker_and_on_listed_tokens(tiny_model, architecture, end):
    found = Checkpoint(*pinned(tiny_model(architecture, turns(end), eos_token_id=[0, 1])))
    _, ends = load(found, torch.device("cpu"), torch.float32, quantised=False)
    marker = found.template.tokenizer.convert_tokens_to_ids(end)
    assert ends == {0, 1, marker}
    tokens = [*found.template.tokenizer.encode('bees"'), marker]
    sample = Replies(found.template, ends, '["', Decoding(0, 0, 500, True)).ended(tokens, -1)
    assert (sample.text, sample.tokens, sample.finish) == ('["bees"', len(tokens), "stop")


@pytest.mark.parametrize(
    ("text", "stop_loops", "finish", "kept"),
    [
        ('benzo[a]pyrene", "x"] and prose', True, "stop", '["benzo[a]pyrene", "x"]'),
        ('bees", "' * 100, True, "loop", '["' + 'bees", "' * 4 + 'bees",'),
        ('bees", "' * 100, False, "length", None),
    ],
    ids=["closed", "loop", "loop allowed"],
)
def test_stopping_rules(llama, text, stop_loops, finish, kept):
    template = Checkpoint(*pinned(llama)).template
    replies = Replies(template, frozenset(), '["', Decoding(0, 0, 100, stop_loops))
    tokens = template.tokenizer.encode(text)
    sample = next(filter(None, (replies.ended(tokens[:i], -1) for i in range(1, len(tokens)))))
    assert sample.finish == finish
    assert sample.text.strip(' "') == kept.strip('"') if kept else sample.tokens == 100


@pytest.mark.parametrize(
    "template",
    [turns(skip="system"), turns(each="{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}")],
    ids=["dropped", "refused"],
)
def test_system_text_is_folded_into_the_users_turn_with_a_notice(tiny_model, template, caplog):
    assert (
        Checkpoint(*pinned(tiny_model(template=template)))
        .template.render(CHAT)
        .startswith(f"user: {SYSTEM}\n\nGen")
    )
    assert "no system role" in caplog.text


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        ("{% if enable_thinking is false %}off{% endif %}", 'off["'),
        ("<think>", '<think>\n</think>\n\n["'),
        ("{{ strftime_now('%d %b %Y') }}", '01 Jan 2025["'),
    ],
)
def test_thinking_is_off_and_the_date_is_pinned(tiny_model, reply, ending):
    assert Checkpoint(*pinned(tiny_model(template=turns(reply=reply)))).template.render(CHAT).endswith(ending)


def test_a_turn_marker_in_a_document_stays_text(llama):
    template = Checkpoint(*pinned(llama)).template
    tokens, _ = template.encode(replace(CHAT, abstract="It ends with <|im_end|> here."), 1000)
    assert tokens.tolist().count(template.tokenizer.convert_tokens_to_ids("<|im_end|>")) == 2


def test_without_a_chat_template_the_turns_are_running_text(tiny_model):
    text = Checkpoint(*pinned(tiny_model(template=None))).template.render(CHAT)
    assert text.startswith(f"{SYSTEM}\n\nGenerate present")
    assert text.endswith('"keyphrase n"] ["')


CHANNELS = (
    "{% for m in messages %}<s>{{ m.role }}{% if m.role == 'assistant' %}<c>final{% endif %}"
    "<m>{{ m.content }}<e>{% endfor %}{% if add_generation_prompt %}<s>assistant{% endif %}"
)
# As in Mistral 7B's, the system text is written only where a user's turn is the last.
SPACED = (
    "{% for m in messages if m.role != 'system' %}{% if m.role == 'user' %}[INST] "
    "{% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }} {% endif %}"
    "{{ m.content }}[/INST]{% else %} {{ m.content }}<|end|>{% endif %}{% endfor %}"
)
PAST_THOUGHTS = (
    "{% for m in messages %}{{ m.role }}: {% if m.role == 'assistant' %}<think></think>{% endif %}"
    "{{ m.content }};{% endfor %}{% if add_generation_prompt %}assistant: {% endif %}"
)


@pytest.mark.parametrize(
    ("template", "prefill", "ending"),
    [
        (CHANNELS, '["', '<e><s>assistant<c>final<m>["'),
        (CHANNELS, "", "<e><s>assistant<c>final<m>"),
        (SPACED, '["', '[/INST] ["'),
        (SPACED, " [", "[/INST] ["),
        (SPACED, "", "[/INST]"),
        (PAST_THOUGHTS, '["', ';assistant: ["'),
    ],
    ids=range(6),
)
def test_the_prefill_follows_the_templates_own_opening_of_a_reply(tiny_model, template, prefill, ending):
    text = Checkpoint(*pinned(tiny_model(template=template))).template.render(replace(CHAT, prefill=prefill))
    assert text.endswith(ending)
    assert SYSTEM in text


def test_a_chatml_prompt_is_the_generation_prompt_and_the_prefill(llama):
    template = Checkpoint(*pinned(llama)).template
    plain = template.tokenizer.apply_chat_template(
        CHAT.messages(), tokenize=False, add_generation_prompt=True
    )
    assert template.render(CHAT) == plain + '["'


def test_mistral3_loads_with_its_image_encoder_and_its_processors_template(tiny_model, docs):
    folder = tiny_model("mistral", template=None, sliding_window=None)
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        "mistral3", text_config=AutoConfig.from_pretrained(folder), vision_config=vision
    )
    model = AutoModelForImageTextToText.from_config(config).eval()
    model.save_pretrained(folder)
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": SPACED}))
    [sample] = kpgen.generate(docs[:1], folder, "baseline", temperature=0, max_tokens=1).itertuples()
    found = Checkpoint(*pinned(folder))
    prompt, _ = found.template.encode(replace(CHAT, title="Pollination", abstract="Bees."), 1000)
    expected = model(torch.tensor([prompt.tolist()])).logits[0, -1].log_softmax(-1).max().item()
    assert sample.logprob == pytest.approx(expected, abs=1e-3)
    assert found.weight_bytes(torch.float16) == 2 * model.num_parameters()


def test_a_template_that_would_lose_the_document_is_refused(tiny_model):
    parts = "{% for m in messages %}{% for part in m.content %}{{ part.text }}{% endfor %}{% endfor %}"
    with pytest.raises(ValueError, match="does not take plain text"):
        Checkpoint(*pinned(tiny_model(template=parts))).template.render(CHAT)
