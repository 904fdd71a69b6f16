// Lists, searches and filters the records. Text only ever enters the page as text nodes, never as HTML.
"use strict";

const PAGE = 25; // records drawn at a time, which is what keeps typing instant
const OPENING = 3000; // characters of a long text that are drawn until the rest is asked for

const $ = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");
const records = JSON.parse($("data").textContent);
let phrase = null;
let terms = [];
let matches = records;

// Case, accents and hyphens make no difference to a search.
const fold = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").replace(/[\s\-‐–]{2,}|[^\S ]|[-‐–]/g, " ");
const plain = (pieces) => pieces.map(([text]) => text).join("");

function searchable(record) {
  const { id, doi, year, title, abstract, phrases } = record;
  record.folded ??= fold([id, doi, year, plain(title), plain(abstract), ...phrases.map(([text]) => text)].join("|"));
  return record.folded;
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function marked(node, record, pieces, most = Infinity) {
  node.replaceChildren();
  for (const [whole, covering] of pieces) {
    if (most <= 0) break;
    const text = whole.slice(0, most);
    const names = covering.map((index) => record.phrases[index][0]);
    const className = names.includes(phrase) ? "chosen" : names.length > 1 ? "overlap" : "";
    node.append(names.length ? element("mark", { className, title: names.join("; ") }, text) : text);
    most -= text.length;
  }
  return node;
}

function abstract(record) {
  const node = element("p", { className: "abstract", dir: "auto", tabIndex: -1 });
  marked(node, record, record.abstract, OPENING);
  if (plain(record.abstract).length > OPENING) {
    const onclick = () => {
      marked(node, record, record.abstract).focus({ preventScroll: true });
      underline();
    };
    node.append("…", element("button", { className: "whole", onclick }, "Show the whole text"));
  }
  return node;
}

function tags(record, present) {
  const buttons = record.phrases
    .filter(([, isPresent]) => isPresent === present)
    .map(([text]) => {
      const button = element("button", { dir: "auto", ariaPressed: text === phrase }, text);
      button.dataset.phrase = text;
      return button;
    });
  if (!buttons.length) return "";
  const className = present ? "tags" : "tags absent";
  return element("p", { className }, present ? "" : "Not in the text:", ...buttons);
}

function article(record) {
  const titled = record.title.length > 0; // a text file has only its name
  const source = [record.year, titled && record.id].filter(Boolean).map((text) => element("bdi", {}, text));
  if (record.doi) {
    const href = `https://doi.org/${record.doi.split("/").map(encodeURIComponent).join("/")}`;
    source.push(element("a", { href, target: "_blank", rel: "noreferrer" }, "DOI"));
  }
  return element(
    "article",
    { tabIndex: -1 },
    element("p", { className: "source" }, ...source),
    marked(element("h3", { dir: "auto" }), record, titled ? record.title : [[record.id, []]]),
    abstract(record),
    tags(record, true),
    tags(record, false),
    record.phrases.length ? "" : element("p", { className: "tags" }, "No phrases."),
  );
}

// Shows why a record matched.
function underline() {
  if (!CSS.highlights) return;
  const found = new Highlight();
  const texts = document.createTreeWalker($("list"), NodeFilter.SHOW_TEXT);
  const words = terms.flatMap((term) => term.split(" ")).filter((word) => /..|[^ -~]/.test(word));
  while (words.length && texts.nextNode()) {
    const node = texts.currentNode;
    const text = node.data.toLowerCase();
    for (const word of words) {
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
        const ends = { startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length };
        found.add(new StaticRange(ends));
      }
    }
  }
  CSS.highlights.set("found", found);
}

// Draws `count` more records, and returns the first of them.
function show(count) {
  const list = $("list");
  const from = list.childElementCount;
  for (const record of matches.slice(from, from + count)) list.append(article(record));
  $("rest").hidden = list.childElementCount === matches.length;
  $("shown").textContent = `The first ${number(list.childElementCount)} of ${number(matches.length)} are shown.`;
  underline();
  return list.children[from];
}

function update() {
  const query = $("search").value.trim();
  terms = query
    .split(/["“”„]/)
    .flatMap((part, index) => (index % 2 ? [part] : part.split(/\s+/)))
    .map((term) => fold(term).trim())
    .filter(Boolean);
  matches = records.filter(
    (record) =>
      (phrase === null || record.phrases.some(([text]) => text === phrase)) &&
      terms.every((term) => searchable(record).includes(term)),
  );
  const filtered = phrase !== null || query !== "";
  const all = `${number(records.length)} record${records.length === 1 ? "" : "s"}`;
  $("status").replaceChildren(filtered ? `${number(matches.length)} of ${all}` : all);
  if (phrase !== null) $("status").append(" tagged ", element("b", { dir: "auto" }, phrase));
  if (query) $("status").append(" containing ", element("b", { dir: "auto" }, query));
  $("clear").hidden = !filtered;
  for (const button of $("phrases").querySelectorAll("button")) button.ariaPressed = button.dataset.phrase === phrase;
  $("list").replaceChildren();
  show(PAGE);
  // The list's top may be above the window, or on a phone below it.
  const { top } = $("records").getBoundingClientRect();
  if (filtered && (top < 0 || top > innerHeight / 2)) scrollBy(0, top);
}

function clear() {
  phrase = null;
  $("search").value = "";
  update();
}

document.addEventListener("click", ({ target }) => {
  if (!("phrase" in target.dataset)) return;
  phrase = target.dataset.phrase === phrase ? null : target.dataset.phrase;
  update();
  if (!target.isConnected) $("status").focus({ preventScroll: true }); // its record was drawn anew
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) clear();
  if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
  }
});
$("search").oninput = update;
$("clear").onclick = () => {
  clear();
  $("status").focus();
};
$("more").onclick = () => show(4 * PAGE).focus();
$("all").onclick = () => show(Infinity).focus();
update();

// Fold the texts in small steps once the page is up, so that neither opening nor the first key waits.
(function prepare(from) {
  if (from >= records.length) return;
  setTimeout(() => {
    records.slice(from, from + 250).forEach(searchable);
    prepare(from + 250);
  });
})(0);
