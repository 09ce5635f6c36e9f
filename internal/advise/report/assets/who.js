// @ts-check
// Who can read Secrets, run commands in pods or do everything, by any door.

const who = {
  question: byId("question", HTMLSelectElement),
  namespace: byId("namespace", HTMLInputElement),
  search: byId("who-search", HTMLInputElement),
  cluster: byId("who-cluster", HTMLSelectElement),
};

/** @type {Record<string, string>} */
const DOOR_NAMES = { "access-policy": "access policy", rbac: "RBAC", "aws-auth": "aws-auth" };

/**
 * Reports whether a way applies in a namespace. A * in a policy's namespaces stands for any text.
 * @param {Way} way
 * @param {string} namespace
 */
const reaches = ({ namespaces }, namespace) =>
  !namespaces || namespaces.some((listed) => new RegExp(`^${listed.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`).test(namespace));

/**
 * A policy whose rules are not published may allow anything, so it is part of every answer.
 * @param {Way} way
 * @param {string} question
 */
function answers(way, question) {
  if (question === "powerful") return Boolean(way.powerful);
  if (way.unknown) return question !== "admin" || !way.namespaces;
  return question === "any" || Boolean(way.can?.includes(question || "secrets"));
}

/** @param {Way} way */
const wayView = ({ door, route, scope, condition, powerful, unknown }) => el("div", "",
  el("span", "", route, el("small", "", scope, condition && ` · ${condition}`, powerful && el("span", "power", " · powerful")),
    unknown && el("small", "caveat", "AWS has not published this policy's rules")),
  el("span", "", el("span", "chip", DOOR_NAMES[door])));

/** @type {Pager<Holder>} */
const holders = new Pager("who-pages", 100, (page) => {
  fill(byId("holders", HTMLTableElement).tBodies[0], page.map(({ subject, cluster, ways }) => el("tr", "",
    el("td", "whole", el("strong", "", subject.name), el("small", "", subject.arn ?? subject.kind)),
    el("td", "", clusterView(cluster)),
    el("td", "whole", el("div", "holdings", ...ways.map(wayView))),
  )));
});

function filterHolders() {
  const [namespace, arn, found] = [who.namespace.value.trim(), who.cluster.value, matcher(who.search.value)];
  const fits = data.ways.map((way) => answers(way, who.question.value) && (!namespace || reaches(way, namespace)));
  /** @type {Holder[]} */
  const shown = [];
  for (const [c, s, w] of data.paths) {
    const [cluster, subject, way] = [data.clusters[c], data.subjects[s], data.ways[w]];
    if (!fits[w] || (arn && cluster.arn !== arn)) continue;
    const arns = [cluster.arn, subject.arn ?? ""].map((text) => text.toLowerCase());
    if (!found({ arns, text: `${arns.join(" ")} ${subject.name} ${way.route} ${way.scope}`.toLowerCase() })) continue;
    const last = shown.at(-1);
    if (last?.cluster === cluster && last.subject === subject) last.ways.push(way);
    else shown.push({ cluster, subject, ways: [way] });
  }

  // Nobody on a cluster that was not read is no proof that there is nobody.
  const doubtful = data.clusters.filter((c) => (!arn || c.arn === arn) && (c.evidence || c.unread)).length;
  const question = who.question.selectedOptions[0].text.toLowerCase();
  const filters = [arn && `on ${who.cluster.selectedOptions[0].text}`, who.search.value && `matching “${who.search.value}”`];
  byId("who-matches", HTMLElement).replaceChildren(
    `${[`${number(shown.length)} can ${question}`, namespace ? `in ${namespace}` : "somewhere", ...filters].filter(Boolean).join(" ")}. `,
    el("span", "caveat", doubtful > 0 && `On ${doubtful} ${doubtful === 1 ? "cluster" : "clusters"} not every door was read, so there may be more.`));
  holders.show(shown);
}

addClusterOptions(who.cluster);
