// Turns a query into patterns that match whole words, whatever their case, accents, hyphens and number.
"use strict";

const PLAIN = {
  "ø": "o", "ł": "l", "ß": "ss", "æ": "ae", "œ": "oe", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ς": "σ",
  "‘": "'", "’": "'", "ʼ": "'", "‐": "-", "‑": "-", "–": "-", "−": "-", "\u00ad": "", "\n": " ", "\r": " ", "\t": " ",
};
const foldedSigns = new Map();

function foldSign(sign) {
  if (!foldedSigns.has(sign)) {
    const bare = sign.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
    // A raised number is more often a citation than a part of its word.
    const apart = /[⁰¹²³⁴-⁹]/.test(sign) ? "-" : "";
    foldedSigns.set(sign, apart + [...bare].map((part) => PLAIN[part] ?? part).join(""));
  }
  return foldedSigns.get(sign);
}

// Sign by sign, so that a match can be traced back to the text.
const fold = (text) => text.replace(/[^ -~]/gu, foldSign).toLowerCase();

// Of the scripts that put spaces between words. In the others, a word may start anywhere.
const LETTER = "[a-z0-9\\u00f8-\\u0dff]";
const isLetter = RegExp.prototype.test.bind(new RegExp(LETTER));

function pattern(term) {
  const open = term.endsWith("*") && term.length > 2; // "A*" is a name
  const words = (open ? term.slice(0, -1) : term).split(/[ -]+/).filter(Boolean);
  if (!words.length) return null;
  let ending = "";
  if (!open && /^[a-z]{2,}$/.test(words.at(-1))) [words[words.length - 1], ending] = inflections(words.at(-1));
  const signs = words.flatMap((word) => [...word].map((sign, at) => ({ sign, first: at === 0 })));
  const source = signs.map(({ sign, first }, at) => {
    // "healthcare" finds "health care", but "AI" must not find "a I".
    const joint = !at ? "" : first ? "[ -]*" : at >= 3 && signs.length - at >= 3 ? "[ -]?" : "-?";
    return joint + sign.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  // Placed after the first letter, the look behind does not slow the scan.
  if (isLetter(signs[0].sign)) source[0] += `(?<!${LETTER}.)`;
  const end = open ? `${LETTER}*` : isLetter(signs.at(-1).sign) ? `(?!${LETTER})` : "";
  return new RegExp(source.join("") + ending + end, "g");
}

// A word's stem, and the endings of its singular and its plural. "US" is not "use", nor "AIDS" "aid".
function inflections(word) {
  if (/...(y|ies)$/.test(word) && !/[aeou]y$/.test(word)) return [word.replace(/(y|ies)$/, ""), "(?:y|ies?)"];
  if (/..(ss|sh|ch|x)(es)?$/.test(word)) return [word.replace(/es$/, ""), word.endsWith("es") ? "(?:es?)?" : "(?:es)?"];
  if (/^(aids|news|bias)$|^..s$|^.s$/.test(word)) return [word, word.length > 3 ? "(?:es)?" : ""];
  return [word.replace(/s$/, ""), /(us|as)$/.test(word) ? "(?:s|ses)?" : word.length > 2 ? "s?" : ""];
}

function patterns(query) {
  const terms = query.split(/["“”„]/).flatMap((part, at) => (at % 2 ? [part] : part.split(/\s+/)));
  return terms
    .map((term) => doi(term) ?? fold(term).replace(/^[\s([']+|[\s)\]'.,;:?!]+$/g, ""))
    .map(pattern)
    .filter(Boolean);
}

// The DOI in a pasted address or citation.
function doi(term) {
  const bare = term.replace(/%([0-7][\da-f])/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));
  if (/^doi:$/i.test(bare)) return "";
  return bare.match(/10\.\d{4,9}\/[^\s?]*[^\s?.,;]/)?.[0].toLowerCase();
}
