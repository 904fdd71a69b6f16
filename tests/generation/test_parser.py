import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.generation.parser import join, parse
from kpgen.generation.stopping import list_closed

AB = ["tidal power", "sea level"]
PREFILLS = ["", "[", '["']

# Whole replies that mean AB. Each is also tried behind every prefill, as if the model had ignored it.
SAME_ANSWER = [
    '["tidal power", "sea level"]',
    '[ "tidal power" , "sea level" , ]',
    '["tidal power", "sea level"',
    '["tidal power", "sea level",',
    '["tidal power", "sea level", "off',
    '["tidal power", "sea level]',
    '["tidal power", "sea level"].',
    '["tidal power", "sea level")',
    '["tidal power, "sea level"]',
    '["tidal power", sea level"]',
    '["tidal power" "sea level"]',
    '["tidal power," "sea level,"]',
    '["tidal" power", "sea level"]',
    '["tidal power", "sea level"][16, 1]',
    '["tidal power", "sea level", "keywords-1", ..., "keywords-n"]',
    '["Answer:", "tidal power", "sea level", "term1", "term2", ..., "term n"]',
    '["tidal power"; "sea level"]',
    '["tidal power"、"sea level"]',
    '["tidal power", and "sea level"]',
    '["tidal power", "sea level", ...]',
    '["tidal power", "sea level", etc.]',
    '["tidal power" (present), "sea level" (absent)]',
    '["**tidal power**", "**sea level**"]',
    '["keyphrase 1", "tidal power", "...", "sea level", "Keyphrase N"]',
    '["keyphrase 1: tidal power", "keyphrase 2: sea level"]',
    '["keyphrase 1": "tidal power", "keyphrase 2": "sea level"]',
    '[\r\n  "tidal power",\r\n  "sea level"\r\n]',
    '[\n"tidal power", // in the title\n"sea level" # implied\n]',
    '[["tidal power"], ["sea level"]]',
    '[["tidal power", 0.9], ["sea level", 0.4]]',
    '[("tidal power", 0.9), ("sea level", 0.4)]',
    '["tidal power"], ["sea level"]',
    '["tidal power"]\n["sea level"]',
    '["tidal power", "sea level"]<|im_end|>\n["noise"]',
    '["tidal power", "sea level"]\n\nI left out these: ["sea", "power"]',
    '["tidal power", "sea level"]\n\nBoth are present in the text, unlike ["wind"].',
    '["tidal power", "sea level"]\n\nExplanation:\n- "tidal power" is the topic\n- the rest follows',
    '["tidal power", "sea level"\n\nThese cover the topic, I think.',
    "['tidal power', 'sea level']",
    "['tidal power', \"sea level\"]",
    "[\"tidal power', 'sea level']",
    "[‘tidal power’, ‘sea level’]",
    "[«tidal power», «sea level»]",
    "[「tidal power」、「sea level」]",
    "[`tidal power`, `sea level`]",
    "[tidal power, sea level]",
    "[tidal power, sea level]\n\nSee [3], or ask.",
    "[tidal power], [sea level]",
    "[\n tidal power,\n sea level\n]",
    "Here they are: [tidal power, sea level]",
    'Sure! Here you go: ["tidal power", "sea level"]',
    'For "Tides of change" [1], I suggest:\n\n["tidal power", "sea level"]\nEnjoy!',
    'In the format ["keyphrase 1", "keyphrase 2"], the answer is ["tidal power", "sea level"]',
    "```python\nkeyphrases = ['tidal power', 'sea level']\n```",
    '```json\n["tidal power", "sea level"\n```',
    '{"keyphrases": ["tidal power", "sea level"]}',
    '{"title": "Tides", "keyphrases": {"present": ["tidal power"], "absent": ["sea level"]}}',
    "{'present_keyphrases': ['tidal power'], 'absent_keyphrases': ['sea level', 'off",
    '{present: ["tidal power"], absent: ["sea level"]}',
    '{"present": [], "absent": ["tidal power", "sea level"]}',
    '{"keyphrases": "tidal power, sea level"}',
    '{"tidal power": 0.9, "sea level": 0.4}',
    '[{"phrase": "tidal power", "type": "present", "score": 1}, {"phrase": "sea level", "type": "absent"}]',
    '**Present Keyphrases:**\n["tidal power"]\n\n**Absent Keyphrases:**\n["sea level"]',
    '### Present\n```json\n["tidal power"]\n```\n### Absent\n```json\n["sea level"]\n```',
    'Present: ["tidal power"] Absent: ["sea level"]',
    'Present keyphrases: []\nAbsent keyphrases: ["tidal power", "sea level"]',
    "Present keyphrases: [tidal power]\nAbsent keyphrases: [sea level]",
    "Present keyphrases: tidal power\nAbsent keyphrases: sea level",
    "**Present keyphrases:**\n- tidal power\n\n**Absent keyphrases:**\n- sea level",
    "1. Present keyphrases:\n   - tidal power\n2. Absent keyphrases:\n   - sea level",
    '<think>["draft"]</think>["tidal power", "sea level"]',
    'Maybe ["draft"]?\n</think>\n\n1. tidal power\n2. sea level',
    '<|channel|>analysis<|message|>Is ["draft"] it?<|end|><|start|>assistant<|channel|>final<|message|>'
    '["tidal power", "sea level"]<|return|>',
    "<|channel|>final <|constrain|>json<|message|>tidal power, sea level<|return|>",
    'analysisWe could say ["draft"].assistantfinal["tidal power", "sea level"]',
    '<|channel>thought\n["draft"]<channel|>["tidal power", "sea level"]',
    '◁think▷["draft"]◁/think▷["tidal power", "sea level"]',
    '<think>["draft"]</think>\n<answer>tidal power, sea level</answer>',
    '```python\nstop = ["a", "of"]\nprint(find(text, stop))\n```\nOutput: ["tidal power", "sea level"]',
    '```js\nconst stop = ["a", "of"];\n```\nKeywords: tidal power, sea level',
    'import re\nstop_terms = ["a", "of"]\n\n["tidal power", "sea level"]',
    '```python\nstop = ["a"]\nkeywords = ["tidal power", "sea level"]\n```\nIt has:\n- two items',
    '```python\nfound = ["tidal power", "sea level"]\n```',
    '{"language": "en", "year": 2020, "tags": ["tidal power", "sea level"], "sender": "Harbour"}',
    '{"name": "Tides", "places": ["Fundy"], "keywords": ["tidal power", "sea level"]}',
    '{"venue": "Tides", "energy": ["tidal power"], "climate": ["sea level"]}',
    '[{"origin": "title", "keyword": "tidal power"}, {"origin": "body", "keyword": "sea level"}]',
    "tidal power (new tag), sea level (this is what the second half, in short, is about)",
    "- **tidal power** (inferred)\n- sea level [from the title]",
    '["tidal power (mentioned in the abstract)", "sea level (0.4)"]',
    '["tidal power" (chosen because nearly every sentence that the authors wrote is about it), "sea level"]',
    "tidal power <sep> sea level",
    "tidal power;<peos>;sea level",
    "Keywords: tidal power <peos> sea level <eos>",
    '["tidal power", "<peos>", "sea level"]',
    '["tidal power <SEP> sea level"]',
    '"tidal power", "sea level"',
    'Keywords: "tidal power", "sea level".',
    "**Keywords:** tidal power; sea level.",
    "Keyphrases:\ntidal power, sea level\n\nLet me know if you want more, or fewer.",
    "The keyphrases are tidal power, and sea level.",
    "tidal power, sea level",
    "Index Terms—tidal power, sea level",
    'Extractive: ["tidal power"]\nAbstractive: ["sea level"]',
    'Present: ["tidal power"]\nAbsent keyphrases (related, but not in the text): ["sea level"]',
    '["tidal power", "sea level"]\nI omitted absent ones such as ["wind"].',
    "tidal power，sea level。",
    "tidal power | sea level",
    "tidal power\nsea level\n",
    "tidal power, sea level\n\nHope that helps.",
    "Sure, here is the list:\n\ntidal power, sea level\n\nNote: both occur, more or less.",
    "1. tidal power\n2. sea level",
    "1) tidal power,\n2) sea level.",
    "1. tidal power, 2. sea level",
    "Keyphrases: 1. tidal power 2. sea level",
    '1. "tidal power"\n2. "sea level"',
    "1. **tidal power**: the topic, in short\n2. **sea level** - what rises",
    "- tidal power (present)\n- sea level (absent)\n\nNotes:\n- both matter",
    "# Keyphrases\n\n•tidal power\n•sea level\n\n---",
    "| # | Keyphrase | Kind |\n|---|---|---|\n| 1 | tidal power | present |\n| 2 | sea level | absent |",
]
AWKWARD = [
    "Crohn's disease",
    "farmers' markets",
    "2,4-dinitrophenol",
    "N,N-dimethylformamide",
    "benzo[a]pyrene",
    "[11C]raclopride",
    "Industry 4.0",
    "3D printing",
    "802.11n",
    "C++",
    "C#",
    ".NET",
    "A* search",
    "type I error",
    "k-means (clustering)",
    "Mercury (planet)",
    "LASSO (least absolute shrinkage and the like)",
    "as an aid to triage",
    "ETC",
    "keyphrase extraction",
    "keywords",
    "present value",
    "机器学习",
    "Schrödinger equation",
]
LAYOUTS = {
    "json": json.dumps,
    "python": repr,
    "single quotes": lambda phrases: "['" + "', '".join(phrases) + "']",
    "curly": lambda phrases: "[“" + "”, “".join(phrases) + "”]",
    "curly single": lambda phrases: "[‘" + "’, ‘".join(phrases) + "’]",
    "mixed quotes": lambda phrases: "[‘" + '", ‘'.join(phrases) + '"]',
    "object": lambda phrases: json.dumps({"present": phrases[:1], "absent": phrases[1:]}, indent=2),
    "bare": lambda phrases: "[" + ", ".join(phrases) + "]",
    "labelled": lambda phrases: "Keywords: " + ", ".join(phrases),
    "bullets": lambda phrases: "\n".join(f"- {phrase}" for phrase in phrases),
    "numbers": lambda phrases: "\n".join(f"{i}. **{phrase}**" for i, phrase in enumerate(phrases, 1)),
}
SURROUNDINGS = [
    "{}",
    "Certainly, here is the list:\n```\n{}\n```",
    '<think>\nPerhaps ["draft"].\n</think>\n\n{}',
    '{}\n\nI left out "sea", which is vague, and the cited work [3].',
]


def test_reference_cases(shared):
    lines = (shared / "reference" / "field_cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["area"] == "parse"]
    assert cases
    for case in cases:
        assert parse(**case["input"]) == case["expected"], case["why"]


@pytest.mark.parametrize("reply", SAME_ANSWER)
def test_ways_of_writing_one_answer(reply):
    for prefill in PREFILLS:
        assert parse(reply, prefill) == AB, prefill
        if reply.startswith(prefill) and reply.startswith('["'):
            assert parse(reply.removeprefix(prefill), prefill) == AB, prefill


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("surrounding", SURROUNDINGS)
def test_awkward_phrases_survive_every_layout(layout, surrounding):
    for first in range(len(AWKWARD)):
        phrases = (AWKWARD * 2)[first : first + 3]
        reply = surrounding.format(LAYOUTS[layout](phrases))
        for prefill in PREFILLS:
            assert parse(reply, prefill) == phrases, (prefill, reply)
            if reply.startswith(prefill) and prefill:
                assert parse(reply.removeprefix(prefill), prefill) == phrases, (prefill, reply)


@pytest.mark.parametrize(
    ("reply", "phrases"),
    [
        ('["steel, stainless", "rust"]', ["steel, stainless", "rust"]),
        ('["steel, stainless"]', ["steel, stainless"]),
        ("- steel, stainless\n- rust", ["steel, stainless", "rust"]),
        ("Keywords: steel, stainless; rust", ["steel, stainless", "rust"]),
        ('["health, safety, and environment"]', ["health, safety, and environment"]),
        ('["steel, rust, paint, zinc"]', ["steel", "rust", "paint", "zinc"]),
        (r'["3.5\" disk"]', ['3.5" disk']),
        ('["steel, rust, paint]', ["steel", "rust", "paint"]),
        ('["the "long tail" effect", "retail"]', ['the "long tail" effect', "retail"]),
        (r'["\"fat\" tails", "caf\u00e9", "I\/O", "cut', ['"fat" tails', "café", "I/O"]),
        (r"['Moore\'s law', 'caf\u00e9']", ["Moore's law", "café"]),
        (r'["$\alpha$ decay", "$\beta$ decay"]', [r"$\alpha$ decay", r"$\beta$ decay"]),
        (r'["half \ud83d"]', ["half \ufffd"]),
        ('["rust", "rust", "Rust"]', ["rust", "rust", "Rust"]),
        ('["1984", "9/11"]', ["1984", "9/11"]),
        ('["<think> tags", "prompts"]', ["<think> tags", "prompts"]),
        ('tidal power", "sea level"]', AB),
        ("'tidal power', 'sea level']", AB),
        ("tidal power, sea level]", AB),
        ("rust", ["rust"]),
        ("Keywords:\nimport tariffs\nimport quotas", ["import tariffs", "import quotas"]),
        ('["B1", "B2", "BN"]', ["B1", "B2", "BN"]),
        ('["type 1", "type 2", "type N"]', ["type 1", "type 2", "type N"]),
        ('["I can\'t breathe", "protest"]', ["I can't breathe", "protest"]),
        ("As an AIDS therapy, zidovudine", ["As an AIDS therapy", "zidovudine"]),
        ("steel, stainless <sep> rust", ["steel, stainless", "rust"]),
        ("steel, rust <peos> paint, zinc", ["steel", "rust", "paint", "zinc"]),
        (" <sep> ".join(["tidal power", "sea level"] * 5), AB * 5),
    ],
)
def test_wording_is_kept(reply, phrases):
    assert parse(reply) == phrases


@pytest.mark.parametrize("prefill", PREFILLS)
@pytest.mark.parametrize(
    "reply",
    [
        "",
        "]",
        "[]",
        "N/A",
        '["keyphrase 1", "keyphrase 2", ..., "keyphrase n"]',
        "keyphrase 1, keyphrase 2, ..., keyphrase n]",
        '<think>Perhaps ["tides", "power"], or',
        "I'm sorry, but I can't help with that.",
        "Sorry, no.",
        '["Ref1", "Ref2", ..., "RefN"]',
        '["topic 1", "topic 2", "topic n"]',
        '<|channel|>analysis<|message|>Perhaps ["tides", "power"], or',
        '```python\nstop = ["a", "of"]\nwords = text.split()\n```',
        '{"keywords": [], "language": "en"}',
        "Lo siento, no puedo ayudar con esa solicitud.",
        'Well.\n<think>Perhaps ["tides"], or',
        "As an AI language model, I cannot browse, read, or summarise papers.",
        "Unfortunately, the abstract seems empty.\n\nPlease send it again, with its title.",
        "No keyphrases could be found.",
        "Without an abstract, keyphrases would only be guesses at the topic.",
        'I cannot find "title", "abstract" or any text.',
        "I cannot do that. Please send:\n1. the title\n2. the abstract",
        '["I am sorry, but I cannot, in fairness, do that."]',
        '{"error": "no abstract given"}',
        "抱歉，我无法提供关键词。",
    ],
)
def test_replies_without_phrases(reply, prefill):
    assert parse(reply, prefill) == []


@pytest.mark.parametrize(
    "reply",
    [
        "tidal power, sea level, off",
        "[tidal power, sea level, off",
        "Keywords: tidal power; sea level; off",
        "- tidal power\n- sea level\n- off",
        "- tidal power\n- sea level\n",
        "tidal power, sea level,",
        '["tidal power", "sea level"',
        "['tidal power', 'sea level', 'farmers'",
        '["tidal power", "sea level", "benzo[a]',
        '["tidal power", "sea level"]\nThese were chosen bec',
    ],
)
def test_a_cut_off_reply_loses_only_its_unfinished_phrase(reply):
    assert parse(reply, cut_off=True) == AB


@pytest.mark.parametrize(
    ("prefill", "text", "whole"),
    [
        ('["', 'a"]', '["a"]'),
        ('["', '["a"]', '["a"]'),
        ('["', '"a"]', '["a"]'),
        ("[", '["a"]', '["a"]'),
        ('["', '[18F]FDG"]', '["[18F]FDG"]'),
        ("Keywords:", "Keywords: a", "Keywords: a"),
        ("", "a", "a"),
    ],
)
def test_join_opens_the_list_once(prefill, text, whole):
    assert join(prefill, text) == whole


def test_an_open_quote_that_may_hold_one_unfinished_phrase_gives_none():
    assert parse("rubber, synth", '["', cut_off=True) == parse("symbiotic al", '["') == []


def test_only_text_is_parsed():
    with pytest.raises(ValueError, match="NoneType"):
        parse(None)


PIECES = [*"[]{}()\"'“”‘’`,;:|\\\n .-*#1a", '", "', "</think>", "<think>", "Keywords:", r"\u00e9", "1. "]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(PREFILLS), st.booleans())
def test_any_text_gives_tidy_phrases(text, prefill, cut_off):
    phrases = parse(text, prefill, cut_off)
    assert phrases == parse(join(prefill, text), cut_off=cut_off)
    assert all(phrase and phrase == phrase.strip() and "\n" not in phrase for phrase in phrases)


@pytest.mark.parametrize("layout", ["json", "python", "single quotes", "curly", "mixed quotes", "bare"])
def test_a_list_closes_at_its_last_bracket_and_no_sooner(layout):
    reply = LAYOUTS[layout]([*AWKWARD, "interval [0, 1]", "x[i]"])
    assert [end for end in range(len(reply) + 1) if list_closed(reply[:end])] == [len(reply)]


@pytest.mark.parametrize(
    "reply",
    [
        '[{"keyphrase": "a b", "status": "present"}, {"keyphrase": "c d", "language": "en"}]',
        '["Keyphrases:" ["a b", "c d"]',
        '[("a b", "present"), ("c d", "absent")]',
        '["a b (present)", "c d (Absent)"]',
        "a) a b\nb) c d",
    ],
)
def test_what_only_describes_or_numbers_a_phrase_is_left_out(reply):
    assert parse(reply) == ["a b", "c d"]


def test_a_greek_letter_in_latex_is_no_escape():
    assert parse(r'["\nu mass", "\theta"]') == [r"\nu mass", r"\theta"]


def test_a_fine_tuned_models_list_may_hold_words_of_prose():
    assert parse(" you only look once; object detection; is-a") == [
        "you only look once",
        "object detection",
        "is-a",
    ]
    assert parse("a b;c d;e;") == parse("a b<kp_sep>c d<kp_sep>e") == ["a b", "c d", "e"]
