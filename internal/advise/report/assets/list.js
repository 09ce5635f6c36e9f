// @ts-check
// The list of entries.

/** @param {Provenance} origin */
function originView({ kind, detail, by, until }) {
  const words = kind === "declared" ? `in ${detail}` : by ? `by ${by}` : detail;
  const view = el("span", "", el("span", `chip ${kind}`, originName(kind)), until && el("small", "", `until ${when(until)}`), words && el("small", "", words));
  view.title = detail ?? "";
  return view;
}

/**
 * Shows each thing that an entry gives beside what accounts for it. What the filters did not match is faint.
 * @param {Row} row
 * @param {Part[]} matched
 */
function accessView({ access, parts }, matched = parts) {
  const policies = access.policies ?? [];
  const identity = [
    access.type !== "STANDARD" && `type ${access.type}`,
    access.username && `username ${access.username}`,
    access.groups && `groups ${access.groups.join(", ")}`,
    access.policiesHidden && "EKS does not list its policies",
  ].filter(Boolean).join(" · ");
  const showsEntry = identity || !policies.some((p) => p.origin.kind === access.origin.kind);
  const view = el("div", "holdings");
  for (const part of parts) {
    const { holding } = part;
    if (!holding && !showsEntry) continue;
    const what = holding
      ? el("span", "", holding.policy, el("small", "", holding.scope, holding.powerful && el("span", "power", " · powerful")))
      : el("span", "", identity || "the entry itself");
    view.append(el("div", matched.includes(part) ? "" : "unmatched", what, originView((holding ?? access).origin)));
  }
  return view;
}

/** @param {Cluster} cluster */
function clusterView(cluster) {
  const { name, place, standing, caveat } = cluster;
  const mark = !isJudged(cluster) && standing !== "past" && el("span", `chip ${standing}`, data.standings[standing]);
  const view = el("div", "", el("strong", "", name), mark && " ", mark, el("small", "place", place));
  view.title = caveat;
  return view;
}

/** @param {Row} row */
const readView = ({ read, cluster }) => el("div", "", el("time", "", when(read)), cluster.evidence && el("small", "caveat", cluster.evidence));

/**
 * @param {Principal} principal
 * @param {Death} [dead]
 */
const principalView = ({ name, arn }, dead) =>
  el("div", "", el("strong", "", name), dead && " ", dead && el("span", "chip dead", `dead: ${dead} in IAM`), el("small", "", arn));

/** @param {Access} access */
const levelView = ({ level, powerful }) => el("div", "levels",
  el("span", `level l${level}`, data.levels[level]),
  // That goes without saying of a cluster admin.
  powerful && level > 0 && el("span", "level powerful", "powerful"));

/** @type {Pager<Match>} */
const list = new Pager("list-pages", 100, (page) => {
  fill(byId("list", HTMLTableElement).tBodies[0], page.map(({ row, parts }) => el("tr", "",
    el("td", "whole", principalView(row.principal, row.access.dead)),
    el("td", "", clusterView(row.cluster)),
    el("td", "", levelView(row.access)),
    el("td", "whole", accessView(row, parts)),
    el("td", "whole read", readView(row)),
  )));
});
