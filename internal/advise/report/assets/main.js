// @ts-check
// Filters, navigation, keys and printing.

const matrix = new Matrix();
const filters = {
  search: byId("search", HTMLInputElement),
  level: byId("level", HTMLSelectElement),
  origin: byId("origin", HTMLSelectElement),
  cluster: byId("cluster", HTMLSelectElement),
};
const links = [...document.querySelectorAll("nav a")].filter((link) => link instanceof HTMLAnchorElement);
const currentView = () => (links.find((link) => link.hash === location.hash) ?? links[0]).hash.slice(1);

function filterAccess() {
  const { search, level, origin, cluster } = filters;
  const found = matcher(search.value);
  const chosen = data.clusters.filter((c) => !cluster.value || c.arn === cluster.value);
  const matches = rows.filter((row) =>
    (!cluster.value || row.cluster === chosen[0]) &&
    (!level.value || row.access.level === Number(level.value)) &&
    (!origin.value || row.origins.includes(origin.value)) &&
    found(row.text));

  // No match on a cluster that could not be read is no proof that there is none.
  const doubtful = chosen.filter((c) => c.caveat).length;
  byId("matches", HTMLElement).replaceChildren(
    `Entries: ${tally(matches.length, rows.length, Object.values(filters))}. `,
    el("span", "caveat", doubtful > 0 && `Access is not fully known on ${doubtful} ${doubtful === 1 ? "cluster" : "clusters"}.`));
  list.show(matches);
  if (currentView() === "matrix") {
    const matched = new Set(matches.map((row) => row.cluster));
    matrix.show(matches, chosen.filter((c) => c.caveat || matched.has(c)));
  }
}

/** @param {Record<string, string | undefined>} values Filters that it leaves out are cleared. */
function setFilters(values) {
  for (const [name, control] of Object.entries(filters)) control.value = values[name] ?? "";
  filterAccess();
}

function showView() {
  const view = currentView();
  for (const link of links) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  for (const section of document.querySelectorAll("section")) {
    section.classList.toggle("away", !section.dataset.view?.split(" ").includes(view));
  }
  filterAccess();
  scrollTo(0, 0);
}

data.levels.forEach((name, level) => filters.level.add(new Option(name, String(level))));
for (const kind of new Set(["unexplained", ...facets.flatMap((facet) => facet.kinds).sort()])) filters.origin.add(new Option(originName(kind), kind));
for (const { name, place, arn } of data.clusters) filters.cluster.add(new Option(`${name} (${place})`, arn));
for (const control of [...Object.values(filters), matrix.merge]) control.addEventListener("input", filterAccess);
byId("clear", HTMLElement).addEventListener("click", () => setFilters({}));
for (const link of byId("overview", HTMLElement).querySelectorAll("a")) {
  if (link.hash === "#access") link.addEventListener("click", () => setFilters(link.dataset));
}

byId("theme", HTMLElement).addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || document.activeElement?.matches("[type=search]")) return;
  event.preventDefault();
  if (!["access", "matrix", "timeline"].includes(currentView())) {
    history.pushState(null, "", "#access");
    showView();
  }
  (currentView() === "timeline" ? eventSearch : filters.search).focus();
});

// Paper has no Next button, so it gets every row that matches.
addEventListener("beforeprint", () => [list, timeline].forEach((pager) => pager.drawAll()));
addEventListener("afterprint", () => [list, timeline].forEach((pager) => pager.drawPage()));

addEventListener("hashchange", showView);
// Sections are now shown one at a time, and the browser must not scroll to them as well.
for (const section of document.querySelectorAll("section")) section.removeAttribute("id");
document.documentElement.classList.add("js");
showView();
