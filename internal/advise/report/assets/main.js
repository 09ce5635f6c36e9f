// @ts-check
// Filters, navigation, keys and printing.

const matrix = new Matrix();
const filters = {
  search: byId("search", HTMLInputElement),
  level: byId("level", HTMLSelectElement),
  origin: byId("origin", HTMLSelectElement),
  cluster: byId("cluster", HTMLSelectElement),
  powerful: byId("powerful", HTMLInputElement),
};

/**
 * Returns the entries that fit the filters. Level, origin, power and the words of the search must all fit the same
 * part of an entry, or else a declared policy would vouch for an undeclared one beside it.
 * @returns {Match[]}
 */
function matchingRows() {
  const [level, origin, cluster, powerful] = [filters.level.value, filters.origin.value, filters.cluster.value, filters.powerful.checked];
  const found = matcher(filters.search.value);
  return rows.flatMap((row) => {
    if (cluster && row.cluster.arn !== cluster) return [];
    if (!level && !origin && !powerful) return found(searchableRow(row, row.parts)) ? [{ row, parts: row.parts }] : [];
    const parts = row.parts.filter((part) =>
      (!level || part.level === level) &&
      (!origin || part.origins.includes(origin)) &&
      (!powerful || part.powerful) &&
      found(searchableRow(row, [part])));
    return parts.length ? [{ row, parts }] : [];
  });
}

function filterAccess() {
  const matches = matchingRows();
  const chosen = data.clusters.filter((c) => !filters.cluster.value || c.arn === filters.cluster.value);

  // No match on a cluster that could not be read is no proof that there is none.
  const doubtful = chosen.filter((c) => c.caveat).length;
  byId("matches", HTMLElement).replaceChildren(
    `Entries: ${tally(matches.length, rows.length, Object.values(filters))}. `,
    el("span", "caveat", doubtful > 0 && `Access is not fully known on ${doubtful} ${doubtful === 1 ? "cluster" : "clusters"}.`));
  list.show(matches);
  if (currentView() === "matrix") {
    const matched = new Set(matches.map(({ row }) => row.cluster));
    matrix.show(matches.map(({ row }) => row), chosen.filter((c) => c.caveat || matched.has(c)));
  }
}

function showView() {
  readAddress();
  const view = currentView();
  for (const link of links) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  for (const section of document.querySelectorAll("section")) {
    section.classList.toggle("away", !section.dataset.view?.split(" ").includes(view));
  }
  filterAccess();
  filterFindings();
  if (view === "who") filterHolders();
  filterTimeline();
  scrollTo(0, 0);
}

/**
 * Goes to a view, and takes the filters along.
 * @param {string} view
 */
function go(view) {
  if (addressOf(view) !== location.hash) history.pushState(null, "", addressOf(view));
  showView();
}

/**
 * Has some controls filter a list, and keeps their settings in the address.
 * @param {Control[]} some
 * @param {() => void} filter
 */
function watch(some, filter) {
  for (const control of some) {
    control.addEventListener("input", () => {
      filter();
      history.replaceState(null, "", addressOf(currentView()));
    });
  }
}

for (const name of data.levels) filters.level.add(new Option(name));
const originKinds = accessParts.flat().flatMap((part) => part.origins).sort();
for (const kind of new Set(["unexplained", ...originKinds])) filters.origin.add(new Option(originName(kind), kind));
addClusterOptions(filters.cluster);
watch([...Object.values(filters), matrix.merge], filterAccess);
watch(Object.values(who), filterHolders);
watch([findingCluster], filterFindings);
watch([eventSearch, eventKind], filterTimeline);
narrow.addEventListener("change", () => matrix.pager.drawPage());

byId("clear", HTMLElement).addEventListener("click", () => {
  for (const control of Object.values(filters)) applySetting(control, "");
  go(currentView());
});

// A link of the overview shows exactly what it counts, so its own settings replace those of the view that it opens.
/** @type {Record<string, Record<string, Control> | undefined>} */
const linkedFilters = { "#access": filters, "#findings": { cluster: findingCluster } };
for (const link of document.querySelectorAll("a")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!links.includes(link)) {
      for (const [name, control] of Object.entries(linkedFilters[link.hash] ?? {})) applySetting(control, link.dataset[name] ?? "");
    }
    go(link.hash.slice(1));
  });
}

byId("theme", HTMLElement).addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || document.activeElement?.matches("[type=search]")) return;
  event.preventDefault();
  if (!["access", "matrix", "who", "timeline"].includes(currentView())) go("access");
  ({ timeline: eventSearch, who: who.search }[currentView()] ?? filters.search).focus();
});

// Paper has no Next button, so it gets every row that matches.
addEventListener("beforeprint", () => [list, holders, timeline].forEach((pager) => pager.drawAll()));
addEventListener("afterprint", () => [list, holders, timeline].forEach((pager) => pager.drawPage()));

addEventListener("hashchange", showView);
// Sections are now shown one at a time, and the browser must not scroll to them as well.
for (const section of document.querySelectorAll("section")) section.removeAttribute("id");
document.documentElement.classList.add("js");
showView();
