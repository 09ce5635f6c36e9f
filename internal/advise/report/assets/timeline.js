// @ts-check
// The timeline.

/** @param {Happening} event */
function eventView({ time, kind, cluster, by, summary, principals = [], before, after, details = [] }) {
  const [, , , region, account] = cluster.split(":");
  return el("tr", "",
    el("td", "", el("time", "", when(time))),
    el("td", "", el("span", `chip ${kind}`, kind)),
    el("td", "", el("strong", "", nameOf(cluster) || "every cluster"), cluster && el("small", "place", `${account} · ${region}`)),
    el("td", "", summary,
      ...principals.map((principal) => el("small", "", principal)),
      before && el("dl", "diff", el("dt", "", "Before"), el("dd", "before", before), el("dt", "", "After"), el("dd", "after", after)),
      ...details.map((line) => el("small", "", line))),
    el("td", "", by.startsWith("arn:") ? el("div", "", el("strong", "", by.slice(by.indexOf("/") + 1)), el("small", "", by)) : by));
}

/** @type {Pager<Happening>} */
const timeline = new Pager("event-pages", 100, (page) => fill(byId("events", HTMLTableElement).tBodies[0], page.map(eventView)));
const eventSearch = byId("event-search", HTMLInputElement);
const eventKind = byId("event-kind", HTMLSelectElement);

function filterTimeline() {
  const found = matcher(eventSearch.value);
  const matches = data.events.filter((event) =>
    (!eventKind.value || event.kind === eventKind.value) && found(Object.values(event).flat().join(" ").toLowerCase()));
  byId("event-matches", HTMLElement).textContent = `Records: ${tally(matches.length, data.events.length, [eventSearch, eventKind])}.`;
  timeline.show(matches);
}

for (const kind of new Set(data.events.map((event) => event.kind).sort())) eventKind.add(new Option(kind));
for (const control of [eventSearch, eventKind]) control.addEventListener("input", filterTimeline);
filterTimeline();
