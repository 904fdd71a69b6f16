// Reads, draws and downloads the records. Text only ever enters the page as text nodes, never as HTML.

const OPENING = 3000; // characters of a long text that are drawn until the rest is asked for
const AUTHORS = 200; // and of a list of authors

const $ = (id) => document.getElementById(id);
const plain = (pieces) => pieces.map(([text]) => text).join("");
const uris = new Map(JSON.parse($("uris").textContent)); // of a vocabulary's terms
const records = [];
for (const batch of document.querySelectorAll("script.batch")) {
  for (const [id, year, doi, title, abstract, phrases, authors, note] of JSON.parse(batch.textContent)) {
    const names = phrases.map(([text]) => text);
    records.push({ at: records.length, id, year, doi, title, abstract, phrases, names, authors, note });
  }
  batch.remove(); // or the texts would be held twice
}

function searchable(record) {
  const { id, doi, year, title, abstract, names, authors } = record;
  // A number that only counts the records would be found beside those in their texts.
  const fields = [/^\d{1,4}$/.test(id) ? "" : id, doi, year, authors, plain(title), plain(abstract), ...names];
  return (record.folded ??= fold(fields.join("|")));
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function marked(node, record, pieces, view, most = Infinity) {
  node.replaceChildren();
  for (const [whole, covering] of pieces) {
    if (most <= 0) break;
    const text = whole.slice(0, most);
    const names = covering.map((index) => record.names[index]);
    const className = names.some((name) => view.chosen.has(name)) ? "chosen" : names.length > 1 ? "overlap" : "";
    node.append(names.length ? element("mark", { className, title: names.join("; ") }, text) : text);
    most -= text.length;
  }
  return underlined(node, view);
}

// Shows why a record matched, also where a word runs across the edge of a highlight.
function underlined(node, { terms }) {
  if (!terms.length || !CSS.highlights) return node;
  const places = [];
  let folded = "";
  for (const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
    let at = 0;
    for (const sign of texts.currentNode.data) {
      folded += foldSign(sign);
      while (places.length < folded.length) places.push([texts.currentNode, at, at + sign.length]);
      at += sign.length;
    }
  }
  for (const { index, 0: word } of terms.flatMap((term) => [...folded.matchAll(term)])) {
    const [[startContainer, startOffset], [endContainer, , endOffset]] = [places[index], places[index + word.length - 1]];
    CSS.highlights.get("found").add(new StaticRange({ startContainer, startOffset, endContainer, endOffset }));
  }
  return node;
}

function abstract(record, view) {
  const node = element("p", { className: "abstract", dir: "auto", tabIndex: -1 });
  marked(node, record, record.abstract, view, OPENING);
  if (plain(record.abstract).length > OPENING) {
    const onclick = () => marked(node, record, record.abstract, view).focus({ preventScroll: true });
    node.append("…", element("button", { className: "whole", onclick }, "Show the whole text"));
  }
  return node;
}

function tags(record, present, view) {
  const names = new Set(record.phrases.filter(([, isPresent]) => isPresent === present).map(([text]) => text));
  const buttons = [...names].map((text) => {
    const button = element("button", { dir: "auto", ariaPressed: text === view.phrase }, text);
    button.dataset.phrase = text;
    if (uris.has(text)) button.title = uris.get(text);
    return button;
  });
  if (!buttons.length) return "";
  return element("p", { className: present ? "tags" : "tags absent" }, present ? "" : "Not in the text:", ...buttons);
}

// The tagged table's note, as sentences.
function explained({ note, names }) {
  const said = note.split("; ").filter((part) => part && part !== "no phrase").map((part) =>
    part
      .replace(/^unreadable: (.*)/, "the method cannot read this text ($1)")
      .replace(/^partly unreadable: (.*)/, "the method cannot read part of this text ($1)")
      .replace(/^has keywords/, "these keywords came with the record")
      .replace(/^empty samples/, "the language model proposed nothing"),
  );
  if (!names.length) said.unshift("no phrases");
  return said.map((part) => `${part[0].toUpperCase()}${part.slice(1)}.`).join(" ");
}

function article(record, view) {
  const titled = record.title.length > 0; // a text file has only its name
  const authors = record.authors.length > AUTHORS ? `${record.authors.slice(0, AUTHORS)}…` : record.authors;
  const source = [record.year, authors, titled && !record.doi && record.id].filter(Boolean).map((text) => element("bdi", {}, text));
  if (record.doi) {
    const href = `https://doi.org/${record.doi.split("/").map(encodeURIComponent).join("/")}`;
    source.push(element("a", { href, target: "_blank", rel: "noreferrer" }, record.doi));
  }
  const note = explained(record);
  return element(
    "article",
    { tabIndex: -1, className: "card", id: `record-${record.at}` },
    marked(element("h3", { dir: "auto" }), record, titled ? record.title : [[record.id, []]], view),
    underlined(element("p", { className: "source" }, ...source), view),
    abstract(record, view),
    tags(record, true, view),
    tags(record, false, view),
    note ? element("p", { className: "tags" }, note) : "",
  );
}

// As in kpgen's own CSV files: a BOM for Excel, and an apostrophe before what would run as a formula.
function download(rows, name) {
  const formula = /^(?:[\t\r]|\s*(?:[=@]|[+-](?![\d.,]*\s*$)))/;
  const cell = (text) => `"${(formula.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const lines = rows.map(({ id, year, doi, authors, title, abstract, names, note }) => {
    const phrases = [...new Set(names)].map((text) => text.replaceAll(";", ",")).join("; ");
    const linked = uris.size ? [[...new Set(names)].map((text) => uris.get(text) ?? "").join("; ")] : [];
    return `${[id, `${year ?? ""}`, doi, authors, plain(title), plain(abstract), phrases, ...linked, note].map(cell)}\r\n`;
  });
  const header = `\ufeffid,year,doi,authors,title,abstract,keyphrases,${uris.size ? "keyphrase_uris," : ""}keyphrases_note\r\n`;
  const href = URL.createObjectURL(new Blob([header, ...lines], { type: "text/csv" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
