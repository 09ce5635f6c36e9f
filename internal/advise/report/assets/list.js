// @ts-check
// The list of entries.

/** @param {Provenance} origin */
function originView({ kind, detail, until }) {
  const words = kind === "declared" ? `in ${detail}` : detail?.replace(/^by arn:[^/]*\//, "by ");
  const view = el("span", "", el("span", `chip ${kind}`, originName(kind)), until && el("small", "", `until ${when(until)}`), words && el("small", "", words));
  view.title = detail ?? "";
  return view;
}

/**
 * Shows each thing that an entry gives beside what accounts for it.
 * @param {Access} access
 */
function accessView(access) {
  const policies = access.policies ?? [];
  const identity = [
    access.type !== "STANDARD" && `type ${access.type}`,
    access.username && `username ${access.username}`,
    access.groups && `groups ${access.groups.join(", ")}`,
    access.policiesHidden && "EKS does not list its policies",
  ].filter(Boolean).join(" · ");
  const view = el("div", "holdings");
  for (const { policy, scope, origin } of policies) view.append(el("span", "", policy, el("small", "", scope)), originView(origin));
  if (identity || !policies.some((p) => p.origin.kind === access.origin.kind)) {
    view.append(el("span", "identity", identity || "the entry itself"), originView(access.origin));
  }
  return view;
}

/** @param {Cluster} cluster */
function clusterView({ name, place, state, caveat }) {
  const marked = state === "unknown" || state === "unmanaged";
  const view = el("div", "", el("strong", "", name), marked && " ", marked && el("span", `chip ${state}`, state), el("small", "place", place));
  view.title = caveat;
  return view;
}

/** @param {Row} row */
const readView = ({ read, cluster }) => el("div", "", el("time", "", when(read)), cluster.caveat && el("small", "caveat", "last good read"));

/** @param {string} arn */
const principalView = (arn) => el("div", "", el("strong", "", nameOf(arn)), el("small", "", arn));

/** @type {Pager<Row>} */
const list = new Pager("list-pages", 100, (page) => {
  fill(byId("list", HTMLTableElement).tBodies[0], page.map((row) => el("tr", "",
    el("td", "", principalView(row.principal)),
    el("td", "", clusterView(row.cluster)),
    el("td", "", el("span", `level l${row.access.level}`, data.levels[row.access.level])),
    el("td", "", accessView(row.access)),
    el("td", "", readView(row)),
  )));
});
