// @ts-check
// The timeline.

/** @param {Happening} event */
function eventView({ time, kind, cluster, by, byName, summary, principals = [], before, after, details = [] }) {
  const [, , , region, account, resource] = cluster.split(":");
  return el("tr", "",
    el("td", "", el("time", "", when(time))),
    el("td", "", el("span", `chip ${kind}`, kind)),
    el("td", "whole", el("strong", "", resource?.replace("cluster/", "") || "every cluster"), cluster && el("small", "place", `${account} · ${region}`)),
    el("td", "whole", summary,
      ...principals.map((principal) => el("small", "", principal)),
      before && el("dl", "diff", el("dt", "", "Before"), el("dd", "before", before), el("dt", "", "After"), el("dd", "after", after)),
      ...details.map((line) => el("small", "", line))),
    el("td", "whole", by.startsWith("arn:") ? principalView({ name: byName, arn: by }) : by));
}

/** @type {Pager<Happening>} */
const timeline = new Pager("event-pages", 100, (page) => fill(byId("events", HTMLTableElement).tBodies[0], page.map(eventView)));
const eventSearch = byId("event-search", HTMLInputElement);
const eventKind = byId("event-kind", HTMLSelectElement);
const records = data.events.map((event) => ({ event, ...searchableOf(Object.values(event).flat().join(" ")) }));

function filterTimeline() {
  const found = matcher(eventSearch.value);
  const matches = records.filter((record) => (!eventKind.value || record.event.kind === eventKind.value) && found(record));
  byId("event-matches", HTMLElement).textContent = `Records: ${tally(matches.length, data.events.length, [eventSearch, eventKind])}.`;
  timeline.show(matches.map(({ event }) => event));
}

for (const kind of new Set(data.events.map((event) => event.kind).sort())) eventKind.add(new Option(kind));
