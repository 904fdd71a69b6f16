// Filters the records. The filter lives in the address, so that a view can be bookmarked, reloaded and left with Back.

const PAGE = 25; // records drawn at a time, which is what keeps typing instant
const PRINTED = 2000; // already several hundred pages
const AT_ONCE = 5000; // with more records, a search waits for a pause in the typing

const number = (n) => n.toLocaleString("en");
const clusters = JSON.parse($("clusters").textContent);
const pageTitle = document.title;
let view, matches, timer;
let typing = false; // the letters of one search make one entry in the history

const isFiltered = () => Boolean(view.phrase || view.cluster || view.query.trim());

function filter() {
  const address = new URLSearchParams(location.hash.slice(1));
  const [phrase, query] = [address.get("phrase") ?? "", address.get("q") ?? ""];
  const cluster = !phrase && clusters[address.get("cluster") - 1] ? address.get("cluster") : "";
  const chosen = new Set(phrase ? [phrase] : cluster ? clusters[cluster - 1] : []);
  view = { phrase, cluster, query, chosen, terms: patterns(query) };
  matches = matching(view.terms);

  const all = `${number(records.length)} record${records.length === 1 ? "" : "s"}`;
  const bold = (text) => element("b", { dir: "auto" }, text);
  $("status").replaceChildren(isFiltered() ? `${number(matches.length)} of ${all}` : all);
  if (phrase) $("status").append(" tagged ", bold(phrase));
  if (cluster) $("status").append(" with a phrase of ", bold(`cluster ${cluster}`));
  if (query.trim()) $("status").append(" containing ", bold(query.trim()));
  document.title = [phrase, cluster && `Cluster ${cluster}`, query.trim(), pageTitle].filter(Boolean).join(" · ");
  if ($("search").value !== query) $("search").value = query;
  $("clear").hidden = !isFiltered();
  $("download").hidden = $("legend").hidden = !matches.length;
  $("widen").hidden = matches.length || !/\p{L}{2}$/u.test(query) || !matching(patterns(`${query}*`)).length;
  $("widen").textContent = `Try ${query}*`;
  for (const node of document.querySelectorAll(".card:not(article) [aria-pressed]")) {
    node.ariaPressed = node.dataset.phrase === phrase || node.dataset.cluster === cluster;
  }
  CSS.highlights?.set("found", new Highlight());
  $("list").replaceChildren();
}

function matching(terms) {
  return records.filter(
    (record) =>
      (!view.chosen.size || record.names.some((name) => view.chosen.has(name))) &&
      terms.every((term) => searchable(record).search(term) >= 0),
  );
}

// Draws or removes records until `count` are listed.
function show(count) {
  const list = $("list");
  while (list.childElementCount > count) list.lastChild.remove();
  for (const record of matches.slice(list.childElementCount, count)) list.append(article(record, view));
  $("rest").hidden = list.childElementCount === matches.length;
  $("shown").textContent = `The first ${number(list.childElementCount)} of ${number(matches.length)} are shown.`;
}

// Where the reader is: the first part of the page that is in sight, and the button that has the focus.
function place() {
  const parts = [...document.querySelectorAll(".card")];
  const part = parts.find((node) => node.getBoundingClientRect().bottom > 0) ?? $("records");
  const focused = document.activeElement;
  const focus = focused.ariaPressed ? [focused.closest(".card").id, { ...focused.dataset }] : null;
  return { shown: $("list").childElementCount, id: part.id, top: part.getBoundingClientRect().top, focus };
}

function returnTo({ shown, id, top, focus }) {
  show(Math.max(PAGE, shown));
  if ($(id)) scrollBy(0, $(id).getBoundingClientRect().top - top);
  if (!focus || !$(focus[0])) return;
  const [card, { phrase, cluster }] = focus;
  [...$(card).querySelectorAll("[aria-pressed]")]
    .find((node) => node.dataset.phrase === phrase && node.dataset.cluster === cluster && node.getClientRects().length)
    ?.focus({ preventScroll: true });
}

const remember = () => history.replaceState({ ...history.state, place: place() }, "");

// `start` is where the reader was before any filter, and where clearing the last one leads.
function go(changes, replace = false) {
  const start = isFiltered() ? history.state?.start : place();
  const wanted = { phrase: view.phrase, cluster: view.cluster, q: $("search").value, ...changes };
  const address = `#${new URLSearchParams(Object.entries(wanted).filter(([, value]) => value))}`;
  if (!replace) remember();
  history[replace ? "replaceState" : "pushState"]({ start }, "", address);
  clearTimeout(timer);
  typing = false;
  filter();
  if (isFiltered() || !start) toResults();
  else returnTo(start);
}

function toResults() {
  show(PAGE);
  const { top } = $("records").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) scrollBy(0, top);
}

// After opening the page, a reload, Back or Forward.
function arrive() {
  clearTimeout(timer);
  typing = false;
  filter();
  if (history.state?.place) returnTo(history.state.place);
  else if (isFiltered()) toResults();
  else show(PAGE);
}

function clear() {
  if (isFiltered() || $("search").value) go({ phrase: "", cluster: "", q: "" });
  if (document.activeElement === document.body || document.activeElement.hidden) $("status").focus({ preventScroll: true });
}

function choose(node) {
  const { phrase = "", cluster = "" } = node.ariaPressed === "true" ? {} : node.dataset;
  node.focus({ preventScroll: true });
  // From the map or a table, a phrase means all of its records. Within the list, it narrows a search.
  go({ phrase, cluster, ...(node.closest("article") ? {} : { q: "" }) });
  if (isFiltered()) $("status").focus({ preventScroll: true });
}

// Brings out the links of the phrase that is pointed at.
function trace({ type, target, currentTarget: map }) {
  const nodes = [...map.querySelectorAll("g")];
  const at = type.endsWith("out") ? -1 : nodes.indexOf(target.closest("g"));
  const near = new Set([at]);
  for (const line of map.querySelectorAll("line")) {
    const ends = line.dataset.ends.split(" ").map(Number);
    if (line.classList.toggle("near", ends.includes(at))) ends.forEach((end) => near.add(end));
  }
  nodes.forEach((node, index) => node.classList.toggle("near", near.has(index)));
  map.classList.toggle("tracing", at >= 0);
}

// A map is one stop of the Tab key, and the arrows go through its phrases.
function step(event) {
  const nodes = [...event.currentTarget.querySelectorAll("g")];
  const at = nodes.indexOf(event.target);
  const to = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (at < 0 || event.altKey || event.metaKey || (to === undefined && event.key !== "Enter" && event.key !== " ")) return;
  event.preventDefault();
  if (to === undefined) return choose(event.target);
  const next = nodes.at(to % nodes.length);
  for (const node of nodes) node.tabIndex = node === next ? 0 : -1;
  next.focus();
}

for (const map of document.querySelectorAll(".map")) {
  for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) map.addEventListener(type, trace);
  map.onkeydown = step;
}
document.addEventListener("click", (event) => {
  const [node, link] = [event.target.closest("[aria-pressed]"), event.target.closest("nav a")];
  if (node) choose(node);
  if (!link) return;
  event.preventDefault(); // the address keeps the filter
  $(link.hash.slice(1)).scrollIntoView();
  $(link.hash.slice(1)).focus({ preventScroll: true });
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) {
    event.preventDefault();
    clear();
  } else if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
  }
});
$("search").oninput = () => {
  const search = () => {
    go({}, typing);
    typing = isFiltered();
  };
  clearTimeout(timer);
  if (records.length > AT_ONCE) timer = setTimeout(search, 200);
  else search();
};
$("widen").onclick = () => {
  go({ q: `${view.query}*` });
  $("search").focus();
};
$("clear").onclick = clear;
$("more").onclick = () => {
  const from = $("list").childElementCount;
  show(from + 4 * PAGE);
  $("list").children[from].focus();
};
$("download").onclick = () => {
  const about = [view.phrase, view.cluster && `cluster ${view.cluster}`, view.query].join(" ");
  download(matches, `${["records", ...(about.slice(0, 60).match(/[\p{L}\p{N}]+/gu) ?? [])].join("-")}.csv`);
};

let onScreen;
addEventListener("beforeprint", () => {
  onScreen = $("list").childElementCount;
  show(Math.max(onScreen, PRINTED));
});
addEventListener("afterprint", () => show(onScreen));
addEventListener("popstate", arrive);
// A browser takes no note that is made while it leaves a page.
let scrolled;
addEventListener("scroll", () => {
  clearTimeout(scrolled);
  scrolled = setTimeout(remember, 200);
});
history.scrollRestoration = "manual";
arrive();

// Fold the texts in small steps once the page is up, so that the first key does not wait.
(function prepare(from) {
  if (from >= records.length) return;
  setTimeout(() => {
    records.slice(from, from + 500).forEach(searchable);
    prepare(from + 500);
  });
})(0);
